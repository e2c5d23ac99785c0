// The data sets, and the place to drop a new one.

import { call, path } from "../app/api.js";
import { go } from "../app/navigation.js";
import { card, disclosure, pageHead } from "../ui/content.js";
import { h } from "../ui/dom.js";
import { dropZone } from "../ui/files.js";
import { count, moment } from "../ui/format.js";
import { attempt } from "../ui/forms.js";
import { listTable } from "../ui/tables.js";
import { fileFields } from "./corrections.js";

const COLUMNS = [
  { title: "Name", cell: ({ id, name }) => h("a", { href: path`#/data/${id}` }, name) },
  { title: "Rows", kind: "number", cell: ({ rows }) => count(rows) },
  { title: "Columns", kind: "number", cell: ({ columns }) => count(columns.length) },
  { title: "Uploaded", cell: (dataset) => moment(dataset.created_at) },
  { title: "By", cell: (dataset) => dataset.created_by },
];

const STEPS = [
  ["Upload past patients", "One row a patient, with what was known and what happened."],
  ["Mark the columns", "Say which were known at the decision, and which is the outcome."],
  ["Train and read the report", "It says how good the model is, on patients that it never saw."],
  ["Rank today’s patients", "Paste them, fill in a form, or put a board on the wall."],
];

export async function datasetsPage() {
  const list = await listTable("Data sets", COLUMNS, "/v1/datasets");
  return h(
    "div.stack",
    pageHead("Data", "Past patients to learn from, or to test a model on."),
    card(null, uploader()),
    list ?? firstSteps(),
  );
}

function uploader() {
  const slot = h("div.slot");
  const options = fileFields({});
  const zone = dropZone(
    "Drop a spreadsheet here, or choose a file",
    "CSV, Excel, Parquet, JSON, SPSS, Stata, SAS or R, zipped or not",
    (file) => upload(file),
  );
  const upload = attempt(zone, slot, async (file) => {
    const body = new FormData();
    body.append("file", file);
    for (const [name, value] of Object.entries(options.read())) {
      if (value !== null) for (const item of [value].flat()) body.append(name, item);
    }
    const { id } = await call("POST", "/v1/datasets", { body });
    go(path`#/data/${id}`);
  });
  return [zone, slot, disclosure("Say how to read it", options.element)];
}

function firstSteps() {
  const step = ([title, text]) => h("li", h("strong", title), h("span.hint", text));
  return card("From a spreadsheet to a ranked list", h("ol.steps", STEPS.map(step)));
}
