// An editor of conditions on columns, for rows to exclude and for the site's rules.

import { button, field, input, listOf, numberInput, select } from "./controls.js";
import { h } from "./dom.js";
import { withoutEnter } from "./forms.js";
import { looksLikeNumber, numberOf } from "./numbers.js";

/** Whether it tests anything. One whose values were `withheld` from storage needs them again. */
export const isFinished = ({ in: values, below, above, withheld }) =>
  values?.length > 0 || (!withheld && (below != null || above != null));

/** Such as "age below 18 or above 90". */
export const conditionInWords = (condition, labels) =>
  `${labels?.get(condition.column) ?? condition.column} ${testsInWords(condition)}`;

function testsInWords({ in: values, below, above }) {
  const tests = [
    values?.length > 0 && `is ${values.join(" or ")}`,
    below != null && `below ${below}`,
    above != null && `above ${above}`,
  ];
  return tests.filter(Boolean).join(" or ");
}

/** Edits `conditions` in place. `named` adds a rule's name, and `labels` names the columns. */
export function conditionsEditor(conditions, columns, { noun, named, labels }) {
  const list = h("div.stack.tight");
  const addRow = (condition) =>
    list.appendChild(
      conditionRow(condition, columns, { named, labels }, () => {
        conditions.splice(conditions.indexOf(condition), 1);
        add.focus();
      }),
    );
  const add = button(`Add ${noun}`, () => {
    conditions.push({ column: columns[0] });
    addRow(conditions.at(-1)).querySelector("select").focus();
  });
  conditions.forEach(addRow);
  return withoutEnter(h("div.stack.tight", list, h("p", add)));
}

function conditionRow(condition, columns, { named, labels }, removed) {
  const text = (key, value, read) =>
    input({ value, oninput: ({ target }) => (condition[key] = read(target.value)) });
  const limit = (key) =>
    numberInput({
      value: condition[key],
      orText: true,
      oninput: ({ target }) => (condition[key] = limitOf(target.value)),
    });
  const isAbsent = !columns.includes(condition.column);
  const absent = isAbsent ? [["", `${condition.column ?? "None"} (absent)`]] : [];
  const options = columns.map((name) => [name, labels?.get(name) ?? name]);
  const column = select([...absent, ...options], isAbsent ? "" : condition.column, {
    required: true,
    onchange: ({ target }) => target.value && (condition.column = target.value),
  });
  const values = text("in", condition.in?.join("; "), listOf);
  const name = text("name", condition.name, (own) => own || null);
  let before = { ...condition };
  // A name that spells out the limits, as a red flag's does, would be false once they changed.
  function dropFalseName() {
    const [was, tests] = [conditionInWords(before), testsInWords(before)];
    if (was !== conditionInWords(condition) && tests && condition.name?.endsWith(` ${tests}`))
      [condition.name, name.value] = [null, ""];
    before = { ...condition };
  }
  function check() {
    dropFalseName();
    const wanted = condition.withheld ? "Type the values again" : "Give a limit or a value";
    values.setCustomValidity(isFinished(condition) ? "" : `${wanted}, or press Remove.`);
  }
  function remove() {
    row.remove();
    removed();
  }
  const row = h(
    "div.condition",
    { oninput: check, onchange: check },
    field("Column", column),
    field("Is below", limit("below")),
    field("Or above", limit("above")),
    field("Or one of (a; b)", values),
    named && field("Shown as", name),
    button("Remove", remove, { look: "quiet" }),
  );
  check();
  return row;
}

/** A number, or else text for the service to read as a date or refuse. */
function limitOf(text) {
  return looksLikeNumber(text) ? numberOf(text) : text.trim() || null;
}
