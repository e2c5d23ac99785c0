// An editor of conditions on columns, for rows to exclude and for the site's rules.

import { button, field, input, listOf, numberInput, select } from "./controls.js";
import { h } from "./dom.js";
import { looksLikeNumber, numberOf } from "./numbers.js";

/** Edits `conditions` in place. `named` adds a rule's name. */
export function conditionsEditor(conditions, columns, { noun, named }) {
  const list = h("div.stack.tight");

  function addRow(condition) {
    const text = (key, value, read) =>
      input({ value, oninput: ({ target }) => (condition[key] = read(target.value)) });
    const limit = (key) =>
      numberInput({
        value: condition[key],
        orText: true,
        oninput: ({ target }) => (condition[key] = limitOf(target.value)),
      });
    function remove() {
      conditions.splice(conditions.indexOf(condition), 1);
      row.remove();
      add.focus();
    }
    const row = h(
      "div.condition",
      field(
        "Column",
        select(columns, condition.column, {
          onchange: ({ target }) => (condition.column = target.value),
        }),
      ),
      field("Is below", limit("below")),
      field("Or above", limit("above")),
      field("Or one of (a; b)", text("in", condition.in?.join("; "), listOf)),
      named &&
        field(
          "Shown as",
          text("name", condition.name, (name) => name || null),
        ),
      button("Remove", remove, { look: "quiet" }),
    );
    list.append(row);
    return row;
  }

  const add = button(`Add ${noun}`, () => {
    conditions.push({ column: columns[0] });
    addRow(conditions.at(-1)).querySelector("select").focus();
  });
  conditions.forEach(addRow);
  return h("div.stack.tight", list, h("p", add));
}

/** A number, or else text for the service to read as a date or refuse. */
function limitOf(text) {
  return looksLikeNumber(text) ? numberOf(text) : text.trim() || null;
}
