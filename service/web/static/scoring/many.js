// Many cases at once: pasted rows or a file, and the same for their timed readings.

import { caseFileFields } from "../data/corrections.js";
import { disclosure } from "../ui/content.js";
import { button, checkbox, field, input } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { dropZone } from "../ui/files.js";
import { ABSENT } from "../ui/wording.js";
import { casesBody } from "./cases.js";

const FORMATS = "CSV, Excel, Parquet, JSON, SPSS, Stata, SAS or R";

export function manyCases(schema, options, kept, noun) {
  const { timeline, inputs, id_column: id } = schema;
  const cases = kept("cases", () =>
    source("Paste rows from a spreadsheet, with their header", "Or drop a file, or choose one"),
  );
  const readings =
    timeline &&
    kept("readings", () =>
      source("Paste their timed readings, with a header", "Or add files of readings", true),
    );
  const [idColumn, nameColumn] = ["id", "name"].map((key) => kept(key, input));
  const absent = kept("absent", () => checkbox(ABSENT));
  const file = kept("file", caseFileFields);

  const own = inputs.filter((item) => !item.readings).map(({ name }) => name);
  const linking = timeline ? [timeline.tables[0].key, timeline.decision] : [];
  cases.text.placeholder = [...new Set([id, ...linking, ...own])].filter(Boolean).join(", ");
  cases.sendsAtOnce = !timeline;
  if (readings) readings.text.placeholder = readingsHeader(schema).join(", ");
  idColumn.placeholder = id ?? "";

  async function read() {
    const [given] = await cases.read();
    if (!given) throw new Error("Paste some rows, or choose a file.");
    const query = {
      ...file.read(),
      id_column: idColumn.value.trim(),
      name_column: nameColumn.value.trim(),
      absent: absent.control.checked ? "missing" : null,
    };
    for (const [name, box] of options) query[name] = box.control.checked;
    return { body: casesBody(given, readings ? await readings.read() : []), query };
  }

  const fold = disclosure(
    "Options",
    h(
      "div.halves.narrow",
      field("Id column", idColumn, `The ${noun}’s own id, under which a decision is recorded.`),
      field(`Show each ${noun} by`, nameColumn, "A column such as a bed. It is never recorded."),
    ),
    h(
      "div.stack.tight",
      absent,
      options.map(([, box]) => box),
    ),
    file.element,
  );

  /** Leads to where a case's cell was given. `total` is how many cases were read. */
  function mend({ index }, column, total) {
    const isReading = column === "readings" || inputs.some((i) => i.name === column && i.readings);
    if (isReading) readings.point("Correct the readings in the file, and add it again.");
    else {
      cases.point(`Correct row ${index + 1} under the file’s header, and choose it again.`);
      selectCell(cases.text, index, column, total);
    }
  }

  function chooseId() {
    fold.open = true;
    idColumn.focus();
  }

  const element = h(
    "div.stack.tight",
    cases.element,
    timeline && [h("p.hint", timelineWords(timeline, noun)), readings.element],
    fold,
  );
  return { element, read, mend, chooseId, focus: () => cases.text.focus() };
}

/** Pasted text or a file. If it takes `several`, then the text and any number of files. */
function source(pasteLabel, dropTitle, several) {
  let files = [];
  const text = h("textarea", {
    rows: 4,
    wrap: "off",
    spellcheck: "false",
    oninput: () => several || choose([]),
  });
  const [chosen, advice] = [h("div.stack.tight"), h("p.slot", { role: "status" })];

  function choose(given) {
    files = given;
    const remover = (file) =>
      button("Remove", () => change(files.filter((other) => other !== file)), {
        look: "quiet",
        label: `Remove ${file.name}`,
      });
    fill(
      chosen,
      files.map((file) => h("p.hint", `File: ${file.name} `, remover(file))),
    );
    fill(advice);
  }

  function change(given) {
    choose(given);
    text.form.dispatchEvent(new Event("input"));
  }

  function onfile(file) {
    if (!several) text.value = "";
    change([...files.filter(({ name }) => several && name !== file.name), file]);
    if (made.sendsAtOnce) text.form.requestSubmit();
  }

  async function read() {
    const unreadable = (file) => () =>
      Promise.reject(new Error(`${file.name} has changed or gone. Choose it again.`));
    const parts = await Promise.all(
      files.map((file) => file.arrayBuffer().catch(unreadable(file))),
    );
    return [...parts, ...(text.value.trim() ? [text.value] : [])].map((part) => new Blob([part]));
  }

  function point(words) {
    const isPasted = Boolean(text.value.trim());
    fill(advice, !isPasted && words);
    (isPasted ? text : zone.querySelector("input")).focus();
  }

  const zone = dropZone(dropTitle, FORMATS, onfile, { several });
  const element = h(
    "div.sources",
    field(pasteLabel, text),
    h("div.stack.tight", zone, chosen, advice),
  );
  const made = { element, text, read, point, sendsAtOnce: false };
  return made;
}

/** Selects a pasted cell, or its line. It selects nothing unless each line is plainly one case. */
function selectCell(area, index, column, total) {
  const lines = [...area.value.matchAll(/^.*\S.*$/gm)];
  if (lines.length !== total + 1) return;
  const [[header], { 0: line, index: start }] = [lines[0], lines[index + 1]];
  const separator = [..."\t;,"].find((mark) => header.includes(mark));
  const place = header.split(separator).findIndex((name) => name.trim() === column);
  const cells = line.split(separator);
  const isPlain = place >= 0 && place < cells.length && !(header + line).includes('"');
  const from = start + (isPlain ? cells.slice(0, place).join("").length + place : 0);
  area.setSelectionRange(from, from + (isPlain ? cells[place] : line).length);
  area.scrollTop = index * parseFloat(getComputedStyle(area).lineHeight);
}

function readingsHeader({ timeline, inputs }) {
  const [{ key, time, name, value }] = timeline.tables;
  const wide = inputs.filter((item) => item.readings).map((item) => item.name);
  return [key, time, ...(name ? [name, value] : wide)].filter(Boolean);
}

function timelineWords({ tables: [{ key }], decision, unit }, noun) {
  const times = unit ? `Times are in ${unit}.` : "Times are dates with times.";
  return `This model needs each ${noun}’s timed readings. The column “${key}” links them to the rows above, and “${decision}” is the time of the decision. ${times}`;
}
