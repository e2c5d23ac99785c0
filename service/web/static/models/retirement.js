// Taking a model out of use, and bringing it back.

import { call, path } from "../app/api.js";
import { refresh } from "../app/navigation.js";
import { may } from "../app/roles.js";
import { notice } from "../ui/content.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { moment } from "../ui/format.js";
import { ask } from "../ui/forms.js";

const change = (method, name) => () =>
  call(method, path`/v1/models/${name}/retirement`).then(refresh);

export function retireButton({ name }) {
  return button("Retire the model", () =>
    ask(
      { title: `Retire ${name}?`, action: "Retire it", danger: true, work: change("PUT", name) },
      h(
        "p",
        `Every ward, board and system that asks for any version of ${name} is refused at once, and it is no longer offered here.`,
      ),
      h("p", "Its versions, reports and record are kept, and you can bring it back."),
    ),
  );
}

export function retiredNotice({ name, retired }, me) {
  const restore = () =>
    ask(
      { title: `Bring ${name} back?`, action: "Put it in use", work: change("DELETE", name) },
      h("p", "Callers are answered again at once, by whichever version is marked live."),
    );
  return notice(
    "info",
    h(
      "div.spread",
      h("p", `${retired.by} retired this model on ${moment(retired.at)}. It scores nobody.`),
      may(me, "train") && button("Bring it back", restore),
    ),
  );
}
