// The site's rules, with the red flags that the service offers.

import { conditionsEditor } from "../ui/conditions.js";
import { failure, notice } from "../ui/content.js";
import { button, group } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";

/** Edits `rules` in place. `findFlags()` gives the offer; the element's `offer()` asks for it. */
export function rulesEditor(rules, columns, findFlags, labels) {
  const [editor, slot] = [h("div"), h("div")];
  let asked = 0;

  function draw() {
    const names = [...new Set([...columns, ...rules.map(({ column }) => column)])];
    fill(editor, conditionsEditor(rules, names, { noun: "a rule", named: true, labels }));
  }

  function offered(flags) {
    function accept() {
      rules.push(...flags);
      fill(slot);
      draw();
      editor.querySelector("select").focus();
    }
    return notice(
      "info",
      h(
        "div.stack.tight",
        h(
          "p",
          "These inputs look like adults’ vital signs. The usual red flags are not yet rules:",
        ),
        h(
          "ul",
          flags.map(({ name }) => h("li", name)),
        ),
        h("p", button("Add the red flags", accept)),
      ),
    );
  }

  async function offer() {
    const mine = ++asked;
    const shown = await findFlags().then((flags) => flags.length > 0 && offered(flags), failure);
    if (mine === asked) fill(slot, shown);
  }

  draw();
  const legend = "Rules that make a patient high, whatever the score";
  return Object.assign(group(legend, h("div.stack.tight", slot, editor)), { offer });
}
