// The ways to give new cases: pasted rows, a file, or a form for one.

import { rangeInWords } from "../models/inputs.js";
import { disclosure, notice } from "../ui/content.js";
import { checkbox, field, input, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { dropZone } from "../ui/files.js";
import { form } from "../ui/forms.js";

/**
 * `work(request)` scores, and gives a function that shows the result. `clear()` takes it away as
 * soon as anything is changed, so that no result stands beside cases that did not give it.
 */
export function patientsForm(schema, { action, noun, work, clear, options = [] }) {
  if (schema.timeline)
    return notice(
      "info",
      `This model needs each ${noun}’s timed readings, which the console cannot send yet. Use the API, or the command line with --readings.`,
    );
  const ways = [
    [`Many ${noun}s`, manyCases(schema, options)],
    [`One ${noun}`, oneCase(schema)],
  ];
  const body = h("div");
  let edits = 0;

  function edited() {
    edits++;
    clear();
  }

  function open(chosen) {
    const [, way] = ways[chosen];
    buttons.forEach((control, k) => control.setAttribute("aria-pressed", k === chosen));
    async function submit() {
      edited();
      const asked = edits;
      const show = await work(await way.read());
      if (asked === edits) show();
    }
    edited();
    fill(body, form(action, submit, way.element)).firstChild.addEventListener("input", edited);
  }

  const buttons = ways.map(([title], k) =>
    h("button", { type: "button", onclick: () => open(k) }, title),
  );
  open(0);
  return h("div.stack", h("div.switch", buttons), body);
}

function manyCases(schema, options) {
  let file = null;
  const header = [schema.id_column, ...schema.inputs.map(({ name }) => name)].filter(Boolean);
  const text = h("textarea", {
    rows: 4,
    wrap: "off",
    spellcheck: "false",
    placeholder: header.join(", "),
    oninput: () => choose(null),
  });
  const chosen = h("p.hint", { role: "status" });
  const idColumn = input({ placeholder: schema.id_column });
  const absent = checkbox("Take a column that the file lacks as not measured");

  function choose(given) {
    file = given;
    if (file) text.value = "";
    fill(chosen, file && `File: ${file.name}`);
  }

  const formats = "CSV, Excel, Parquet, JSON, SPSS, Stata, SAS or R";
  const zone = dropZone("Or drop a file, or choose one", formats, (given) => {
    choose(given);
    text.form.dispatchEvent(new Event("input"));
    text.form.requestSubmit();
  });

  async function read() {
    if (!file && !text.value.trim()) throw new Error("Paste some rows, or choose a file.");
    const query = {
      id_column: idColumn.value.trim(),
      absent: absent.control.checked ? "missing" : null,
    };
    for (const [name, box] of options) query[name] = box.control.checked;
    // The bytes are copied, so that a download scores what was shown even if the file has changed.
    return { body: new Blob([file ? await file.arrayBuffer() : text.value]), query };
  }

  const element = h(
    "div.stack.tight",
    h(
      "div.sources",
      field("Paste rows from a spreadsheet, with their header", text),
      h("div.stack.tight", zone, chosen),
    ),
    disclosure(
      "Options",
      h("div.narrow", field("Id column", idColumn)),
      h(
        "div.stack.tight",
        absent,
        options.map(([, box]) => box),
      ),
    ),
  );
  return { element, read };
}

function oneCase({ inputs }) {
  const controls = inputs.map(control);
  const fields = inputs.map((item, k) =>
    field(item.unit ? `${item.label} (${item.unit})` : item.label, controls[k]),
  );
  function read() {
    const cells = inputs.map(({ name, type }, k) => [name, cellOf(controls[k].value.trim(), type)]);
    // People try out made-up values in the form, so it is kept out of the drift counts.
    return { json: { cases: [Object.fromEntries(cells)] }, query: { monitor: false } };
  }
  return {
    element: h(
      "div.stack.tight",
      h("div.fields.dense", fields),
      h("p.hint", "Leave empty whatever was not measured."),
    ),
    read,
  };
}

function control(item) {
  if (item.type === "date") return input({ type: "date" });
  if (item.type === "text") return input({ placeholder: "In words", maxlength: 10000 });
  if (item.type === "number") {
    const title = "A number, with no unit and no mark between thousands";
    return input({
      inputmode: "decimal",
      placeholder: rangeInWords(item),
      pattern: " *-?(\\d*\\.?\\d+|\\d+,(\\d{1,2}|\\d{4,})) *",
      title,
    });
  }
  if (!item.categories) return input(); // withheld from this key, since they could name patients
  const words = new Map(Object.entries(item.values));
  return select([
    ["", "Not recorded"],
    ...item.categories.map((value) => [value, words.get(value) ?? value]),
  ]);
}

// The pattern lets a decimal comma through only where it cannot be a mark between thousands.
function cellOf(text, type) {
  if (!text) return null;
  return type === "number" ? Number(text.replace(",", ".")) : text;
}
