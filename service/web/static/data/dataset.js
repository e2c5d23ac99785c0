// One data set: how it was read, its rows, and the way to a model.

import { call, get, path } from "../app/api.js";
import { goUnlessLeft } from "../app/navigation.js";
import { scoringTab } from "../jobs/scoring.js";
import { readingsTab } from "../readings/tab.js";
import { forget } from "../training/drafts.js";
import { trainingTab } from "../training/tab.js";
import { badge, meter, notice, pageHead, said, tabs } from "../ui/content.js";
import { button, checkbox, linkButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { capital, counted, moment, NONE, percent } from "../ui/format.js";
import { actionButton, ask } from "../ui/forms.js";
import { listTable, pagedTable, sideways } from "../ui/tables.js";
import { correctColumn, correctFile, readingWording } from "./corrections.js";
import { areOneTable, datasetName, howRead } from "./describe.js";
import { profile } from "./profile.js";

const ROW_COLUMNS = 200;
const TABS = new Map([
  ["columns", ["How it was read", columnsTab]],
  ["rows", ["Rows", rowsTab]],
  ["readings", ["Join readings", readingsTab]],
  ["train", ["Mark columns and train", trainingTab]],
  ["score", ["Score", scoringTab]],
]);

export async function datasetPage({ steps: [id, tab], ...visit }) {
  if (!TABS.has(tab)) tab = "columns";
  const dataset = await get(path`/v1/datasets/${id}`);
  const address = (name) => path`#/data/${id}/${name}`;
  const size = `${counted(dataset.rows, "row")} and ${counted(dataset.columns.length, "column")}`;
  const told = howRead(dataset).join("; ");
  return h(
    "div.stack",
    pageHead(
      datasetName(dataset),
      [
        `${size}, uploaded ${moment(dataset.created_at)} by ${dataset.created_by}`,
        told && `; ${told}`,
      ].filter(Boolean),
      actionButton("Delete", () => remove(dataset, visit.signal)),
      !["train", "score"].includes(tab) &&
        linkButton("Next: mark the columns", address("train"), "primary"),
    ),
    tabs(
      [...TABS].map(([name, [title]]) => [address(name), title]),
      address(tab),
    ),
    await TABS.get(tab)[1](dataset, visit),
  );
}

function columnsTab(dataset) {
  const wording = readingWording(dataset);
  const unsettled = dataset.columns.filter((column) => column.unsettled);
  const columns = [
    {
      title: "Column",
      kind: "name",
      cell: ({ name, label }) => [name, label && h("p.hint", label)],
    },
    {
      title: "Read as",
      cell: (column) => (column.unsettled ? badge("caution", "Unsettled") : capital(column.type)),
    },
    {
      title: "Missing",
      kind: "nowrap",
      cell: ({ profile: { missing_share: share } }) => [
        meter(share),
        share ? percent(share) : "None",
      ],
    },
    {
      title: "Values",
      cell: (column) =>
        column.unsettled ? said(column.unsettled, wording) : profile(column, dataset.rows),
    },
    {
      title: h("span.unseen", "Actions"),
      kind: "number",
      cell: (column) =>
        button("Correct", () => correctColumn(dataset, column), {
          look: "quiet",
          label: `Correct ${column.name}`,
        }),
    },
  ];
  const notes = dataset.notes.length
    ? h(
        "ul",
        dataset.notes.map((note) => h("li", said(note, wording))),
      )
    : "The file was read with nothing to remark on.";
  return [
    notice(
      "info",
      h(
        "div.spread",
        h("div", notes),
        button("Read the file another way", () => correctFile(dataset)),
      ),
    ),
    unsettled.length > 0 &&
      notice(
        "caution",
        `${counted(unsettled.length, "column")} could be read in more than one way. Correct any that you mean to use; they are listed first.`,
      ),
    pagedTable("Columns", columns, [...new Set([...unsettled, ...dataset.columns])]),
  ];
}

async function rowsTab(dataset) {
  const columns = dataset.columns.slice(0, ROW_COLUMNS).map(({ name, type }) => ({
    title: name,
    kind: type === "number" ? "number" : "nowrap",
    cell: (row) => (row[name] === null ? h("span.hint", NONE) : String(row[name])),
  }));
  const cut =
    dataset.columns.length > ROW_COLUMNS ? ` The first ${ROW_COLUMNS} columns are shown.` : "";
  return [
    h("p.hint", `A dash is a missing cell. Reading rows is recorded in the audit log.${cut}`),
    sideways(
      await listTable("Rows", columns, path`/v1/datasets/${dataset.id}/rows`, { limit: 25 }),
    ),
  ];
}

async function remove(dataset, signal) {
  const address = path`/v1/datasets/${dataset.id}`;
  const { copies, jobs, models_holding_cases: versions } = await get(`${address}/holders`);
  const others = await Promise.all(copies.map((id) => get(path`/v1/datasets/${id}`)));
  if (signal.aborted) return;
  const sheets = others.filter((other) => !areOneTable(other, dataset));
  const rereads = others.length - sheets.length;
  const names = [...new Set(sheets.map(datasetName))].join("; ");
  const held = [
    rereads > 0 && `${counted(rereads, "other data set")} of the same file`,
    sheets.length > 0 && `Other sheets, each of which keeps the whole workbook: ${names}`,
    jobs.length > 0 && `${counted(jobs.length, "job")}, with their requests and results`,
    versions.length > 0 && `Versions that keep training rows: ${versions.join(", ")}`,
  ].filter(Boolean);
  const all = checkbox("Delete these too");
  async function work() {
    const go = goUnlessLeft();
    await call("DELETE", address, { query: { holders: all.control.checked } });
    forget(dataset);
    go("#/data");
  }
  ask(
    { title: `Delete ${datasetName(dataset)}?`, action: "Delete", danger: true, work },
    h("p", "Its file and rows are removed. Models that were trained on it go on working."),
    held.length > 0 && [
      h("p", "These also hold its rows, or values from them:"),
      h(
        "ul",
        held.map((text) => h("li", text)),
      ),
      all,
    ],
  );
}
