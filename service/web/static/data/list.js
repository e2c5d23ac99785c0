// The data sets, and the place to drop a new one.

import { get, getAll, path } from "../app/api.js";
import { card, disclosure, failure, pageHead } from "../ui/content.js";
import { field, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { dropZone } from "../ui/files.js";
import { count, moment, reference } from "../ui/format.js";
import { listTable } from "../ui/tables.js";
import { fileFields } from "./corrections.js";
import { datasetName, datasetTitle, howRead } from "./describe.js";
import { upload, uploadList } from "./uploads.js";

const COLUMNS = [
  {
    title: "Name",
    kind: "name",
    cell: (dataset) => [
      h("a", { href: path`#/data/${dataset.id}` }, datasetName(dataset)),
      h("p.hint", howRead(dataset).join("; ")),
    ],
  },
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
  const list = h("div");
  const draw = async () =>
    fill(list, (await listTable("Data sets", COLUMNS, "/v1/datasets")) ?? firstSteps());
  const [earlier] = await Promise.all([earlierReadings(), draw()]);
  const redraw = () => draw().catch((error) => fill(list, failure(error)));
  return h(
    "div.stack",
    pageHead("Data", "Past patients to learn from, or to test a model on."),
    card(null, uploader(earlier, redraw)),
    list,
  );
}

/** The choices for the `like` option: the live models, and the newest data sets. */
async function earlierReadings() {
  const [versions, { items }] = await Promise.all([getAll("/v1/models"), get("/v1/datasets")]);
  return [
    ...versions
      .filter(({ aliases }) => aliases.includes("live"))
      .map((version) => [reference(version), `The training data of ${reference(version)}`]),
    ...items.map((dataset) => [dataset.id, datasetTitle(dataset)]),
  ];
}

function uploader(earlier, stored) {
  const like = select([["", "Work it out from the file"], ...earlier], "");
  const options = fileFields({});
  function take(file) {
    const given = Object.entries({ ...options.read(), like: like.value || null });
    const parts = given.flatMap(([name, value]) =>
      [value ?? []].flat().map((item) => [name, item]),
    );
    upload(file, parts);
  }
  const zone = dropZone(
    "Drop spreadsheets here, or choose files",
    "CSV, Excel, Parquet, JSON, SPSS, Stata, SAS or R, zipped or not",
    take,
    { several: true },
  );
  const hint = "Takes over its types, missing tokens and other corrections. Choose this first.";
  return [
    earlier.length > 0 && h("div.fields", field("Read it like", like, hint)),
    zone,
    uploadList(stored),
    disclosure("Say how to read it", options.element),
  ];
}

function firstSteps() {
  const step = ([title, text]) => h("li", h("strong", title), h("span.hint", text));
  return card("From a spreadsheet to a ranked list", h("ol.steps", STEPS.map(step)));
}
