// The form for one case, with its timed readings where the model has those.

import { button, field, group, input, numberInput, numberOf, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { figure } from "../ui/format.js";

export function oneCase({ inputs, timeline }, kept) {
  // A value is kept for another model only if that would read it in the same way.
  const meaning = ({ name, type, label, unit, categories, values }) =>
    JSON.stringify([name, type, label, unit, categories, values]);
  const entries = new Map();
  for (const item of inputs.filter(({ readings }) => !readings)) {
    const entry = kept(meaning(item), () => valueEntry(item));
    if (item.type === "number") entry.control.placeholder = usualRange(item);
    entries.set(item.name, { ...entry, title: titleOf(item) });
  }
  if (timeline) {
    const entry = kept(JSON.stringify(timeline), () => timeEntry(timeline));
    entry.control.required = true;
    entries.set(timeline.decision, { ...entry, title: `Time of the decision${clockOf(timeline)}` });
  }
  const series = inputs.filter(({ readings }) => readings);
  const readings =
    timeline &&
    kept(JSON.stringify([timeline, series.map(meaning)]), () => readingsEditor(series, timeline));
  const fields = [...entries.values()].map(({ title, control }) => field(title, control));
  const focus = () => fields[0].querySelector("input, select, textarea").focus();

  function read() {
    const cells = [...entries].map(([name, entry]) => [name, entry.read()]);
    if (readings) cells.push(["readings", readings.read(entries.get(timeline.decision).read())]);
    // People try out made-up values in the form, so it is kept out of the drift counts.
    return { json: { cases: [Object.fromEntries(cells)] }, query: { monitor: false } };
  }

  function reset() {
    // Also what was typed for other models, which would otherwise come back with them.
    for (const clear of clears) clear();
    focus();
  }
  const clears = kept("clears", () => new Set());
  for (const { clear } of [...entries.values(), ...(readings ? [readings] : [])]) clears.add(clear);

  function mend(_, column) {
    if (entries.has(column)) entries.get(column).control.focus();
    else readings?.focus(column);
  }

  const element = h(
    "div.stack.tight",
    h("div.fields.dense", fields),
    h("p.hint", "Leave empty whatever was not measured."),
    readings?.element,
  );
  return { element, read, reset, mend, focus };
}

const titleOf = ({ label, unit }) => (unit ? `${label} (${unit})` : label);
const clockOf = ({ unit, zone }) => ((unit ?? zone) ? ` (${unit ?? zone})` : "");
// With no mark between thousands, since the field would refuse one.
const usualRange = ({ range }) => range?.map(figure).join(" to ").replaceAll(",", "") ?? "";

function entryOf(control, read = (text) => text.trim() || null) {
  function clear() {
    control.value = "";
    control.setCustomValidity("");
  }
  return { control, clear, read: () => read(control.value) };
}

function valueEntry({ type, categories, values, readings }) {
  if (readings?.holds === "events")
    return entryOf(
      select([
        ["yes", "Yes"],
        ["no", "No"],
      ]),
    );
  if (type === "number") return entryOf(numberInput(), numberOf);
  if (type === "date") return entryOf(input({ type: "date" }));
  if (type === "text") {
    // Spelling checkers may send what is typed to their makers.
    const attributes = { rows: 3, placeholder: "In words", spellcheck: "false" };
    return entryOf(h("textarea.words", { ...attributes, autocomplete: "off" }));
  }
  if (!categories) return entryOf(input()); // withheld from this key, since they could name patients
  const words = new Map(Object.entries(values));
  const choices = categories.map((value) => [value, words.get(value) ?? value]);
  return entryOf(select([["", "Not recorded"], ...choices]));
}

const timeEntry = ({ unit }) =>
  unit ? entryOf(numberInput(), numberOf) : entryOf(input({ type: "datetime-local" }));

function readingsEditor(series, timeline) {
  const list = h("div.stack.tight");
  let rows = [];
  const changed = () => list.dispatchEvent(new Event("input", { bubbles: true }));

  function addRow() {
    const [time, slot] = [timeEntry(timeline), h("div")];
    const names = series.map((item) => [item.name, titleOf(item)]);
    const name = select(names, rows.at(-1)?.name.value, { onchange: askValue });
    const row = { time, name, value: null };
    function askValue() {
      row.value = valueEntry(series.find((item) => item.name === name.value));
      row.value.control.required = true;
      fill(slot, field("Value", row.value.control));
    }
    function remove() {
      rows = rows.filter((other) => other !== row);
      element.remove();
      add.focus();
      changed();
    }
    askValue();
    time.control.required = true;
    const element = h(
      "div.condition",
      field("Reading", name),
      field(`Time${clockOf(timeline)}`, time.control),
      slot,
      button("Remove", remove, { look: "quiet" }),
    );
    rows.push(row);
    list.append(element);
    name.focus();
    changed();
  }

  function clear() {
    rows = [];
    fill(list);
  }

  function read(decision) {
    // The service ignores a later reading, which is often the one that the nurse is worried by.
    const late = rows.find(({ time }) => time.read() > decision);
    if (late) {
      late.time.control.focus();
      throw new Error(
        `The reading of ${late.name.selectedOptions[0].text} is later than the decision, so it would not count. Change its time, or “Time of the decision”.`,
      );
    }
    return rows.map(({ time, name, value }) => ({
      time: time.read(),
      name: name.value,
      value: value.read(),
    }));
  }

  const add = button("Add a reading", addRow);
  const hint = h("p.hint", "Give every reading up to the decision, not only the latest.");
  return {
    element: group("Timed readings", h("div.stack.tight", hint, list, h("p", add))),
    read,
    focus: (column) =>
      (rows.find(({ name }) => name.value === column)?.value.control ?? add).focus(),
    clear,
  };
}
