// What was said of one patient, or in one reply. An id stays out of the address, and so of history.

import { call, get, getAll, path } from "../app/api.js";
import { may } from "../app/roles.js";
import { labelsOf, ruleChip, warningList } from "../scoring/cases.js";
import { badge, empty, failure, notice, pageHead } from "../ui/content.js";
import { button, field, input, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted, moment, NONE, percent, reference } from "../ui/format.js";
import { ask, form } from "../ui/forms.js";
import { listTable, pagedTable } from "../ui/tables.js";

const answer = ({ band, probability, label }) =>
  band ? [badge(band), probability != null && ` ${percent(probability)}`] : (label ?? NONE);

const COLUMNS = [
  { title: "Patient", kind: "name", cell: opener },
  { title: "When", kind: "nowrap", cell: ({ at }) => moment(at) },
  { title: "Model", kind: "nowrap", cell: ({ model }) => reference(model) },
  {
    title: "Answer",
    kind: "nowrap",
    cell: (item) => [
      answer({ ...item.reply, band: item.band, probability: item.probability }),
      !item.shown && h("div.hint", "Not shown: a silent trial"),
      !item.monitored && h("div.hint", "Not counted in performance"),
    ],
  },
  {
    title: "Shadow’s answer",
    kind: "nowrap",
    cell: ({ shadow }) =>
      shadow
        ? [shadow.fault ? "None" : answer(shadow), h("div.hint", `Version ${shadow.version}`)]
        : NONE,
  },
  { title: "Asked by", cell: ({ actor }) => actor },
];

export async function decisionsPage({ me, query }) {
  const head = pageHead(
    "Decisions",
    "What a model said of a patient, and from which values. Each search is audited.",
  );
  const names = (await getAll("/v1/recordings")).map(({ model }) => model);
  if (!names.length) {
    const advice = "An admin can turn on a model’s record, under its Record tab.";
    return h("div.stack", head, empty("No decisions are recorded", advice));
  }
  const results = h("div.stack");
  const controls = {
    id: input(),
    model: select([["", "Any"], ...names], query.model),
    audit: input(),
  };
  let edits = 0;

  async function find() {
    const asked = edits;
    const filters = Object.fromEntries(
      Object.entries(controls).map(([name, { value }]) => [name, value.trim()]),
    );
    if (!Object.values(filters).some(Boolean))
      throw new Error("Type a patient’s id or an audit id, or choose a model.");
    const list = await listTable("Decisions", COLUMNS, "/v1/decisions", filters);
    if (asked !== edits) return;
    fill(
      results,
      list ?? empty("No decision matches", "Ids match as text: 017 is not 17, and v17 is not V17."),
      list &&
        filters.id &&
        may(me, "admin") &&
        h(
          "p",
          button("Erase this patient", () => erase(filters, results)),
        ),
    );
  }

  // So that one patient's decisions never stand under another's id.
  function oninput() {
    edits++;
    fill(results);
  }
  const search = form(
    "Find",
    find,
    field("Patient’s id", controls.id),
    field("Model", controls.model),
    field("Audit id", controls.audit),
  );
  return h("div.stack", head, h("div.inline", { oninput }, search), results);
}

function erase({ id, model }, results) {
  async function work() {
    const gone = await call("DELETE", "/v1/decisions", { query: { id, model } });
    const text = `Erased ${counted(gone.decisions, "decision")} and ${counted(gone.outcomes, "outcome")}.`;
    fill(results, h("div", { role: "status" }, notice("good", text)));
  }
  ask(
    { title: `Erase ${id}?`, action: "Erase", danger: true, work },
    h(
      "p",
      `All this patient’s decisions and outcomes are removed for good from ${model ? `the record of ${model}` : "every model’s record"}. Data sets are not touched.`,
    ),
  );
}

function opener(decision) {
  const cell = h("td", { colspan: COLUMNS.length });
  const row = h("tr.detail", cell);
  async function onclick() {
    const opening = !row.isConnected;
    control.setAttribute("aria-expanded", opening);
    if (!opening) return row.remove();
    control.closest("tr").after(row);
    fill(cell, await details(decision).catch(failure));
  }
  const attributes = { type: "button", "aria-expanded": "false", onclick };
  const control = h("button.opener", attributes, String(decision.id));
  return control;
}

async function details({ model, inputs: { ...given }, reply, audit }) {
  const schema = await get(path`/v1/models/${reference(model)}/schema`);
  const known = new Map(schema.inputs.map((item) => [item.name, item]));
  const labels = labelsOf(schema);
  const readings = schema.timeline && Array.isArray(given.readings) && given.readings;
  if (readings) delete given.readings;
  function words(name, cell) {
    if (cell === null || cell === "") return "Not measured";
    const { values = {}, unit } = known.get(name) ?? {};
    return Object.hasOwn(values, cell) ? values[cell] : `${cell}${unit ? ` ${unit}` : ""}`;
  }
  const readingColumns = [
    { title: "Time", cell: ({ time }) => String(time ?? NONE) },
    { title: "Reading", cell: ({ name }) => labels.get(name) ?? name },
    { title: "Value", cell: ({ name, value }) => (value == null ? NONE : words(name, value)) },
  ];
  return h(
    "div.stack.tight",
    reply.rules?.map((rule) => ruleChip(rule, labels)),
    warningList({ warnings: reply.warnings ?? [] }, labels),
    h(
      "dl.values",
      Object.entries(given).map(([name, cell]) =>
        h("div", h("dt", labels.get(name) ?? name), h("dd", words(name, cell))),
      ),
    ),
    readings && pagedTable("Readings", readingColumns, readings),
    h("p.hint", `Audit id ${audit}`),
  );
}
