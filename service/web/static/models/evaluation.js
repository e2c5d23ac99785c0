// Evaluating a version on other patients, and the evaluations made so far.

import { get, getAll, path } from "../app/api.js";
import { datasetTitle } from "../data/describe.js";
import { badge, card, empty, notice } from "../ui/content.js";
import { field, linkButton, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count, interval, moment, NONE, reference } from "../ui/format.js";
import { listTable } from "../ui/tables.js";
import { evaluationForm } from "./evaluation-form.js";
import { datasetLink } from "./lineage.js";

export async function evaluationTab({ version, versions, ref }) {
  const [datasets, inUse, schema] = await Promise.all([
    getAll("/v1/datasets"),
    getAll("/v1/models"),
    get(path`/v1/models/${ref}/schema`),
  ]);
  const rivals = [...versions, ...inUse.filter(({ name }) => name !== version.name)].filter(
    (other) => other.actions.includes("rank") && reference(other) !== ref,
  );
  const earlier = await earlierEvaluations(version, datasets);
  return [
    earlier && card("Earlier evaluations", earlier),
    datasets.length
      ? card(
          "Test it on patients that it has not seen",
          chooser({ version, schema, rivals, datasets }),
        )
      : empty(
          "There are no patients to test it on",
          "Upload a later period or another site, with the same columns and the outcome.",
          linkButton("Go to the data", "#/data", "primary"),
        ),
  ];
}

/** The rest of the form is about one data set's columns, so it starts afresh with each. */
function chooser(subject) {
  const { version, schema, datasets } = subject;
  const trained = datasets.find(({ id }) => id === version.dataset);
  const isSeen = ({ sha256, sheet }) =>
    sha256 === version.dataset_sha256 && (!trained || sheet === trained.sheet);
  const needed = new Set([schema.outcome_column, ...schema.inputs.map(({ name }) => name)]);
  const fit = ({ columns }) => columns.filter(({ name }) => needed.has(name)).length;
  const sorted = datasets.toSorted((a, b) => fit(b) - fit(a) || isSeen(a) - isSeen(b));
  const title = (item) => (isSeen(item) ? "Trained it: " : "") + datasetTitle(item);
  const options = [["", "Choose"], ...sorted.map((item) => [item.id, title(item)])];
  const rest = h("div.stack");
  function onchange({ target }) {
    const dataset = datasets.find(({ id }) => id === target.value);
    fill(
      rest,
      dataset && [
        isSeen(dataset) &&
          notice(
            "caution",
            "This file trained the model. Only rows that training left out are a fair test of it.",
          ),
        evaluationForm(dataset, subject),
      ],
    );
  }
  return h(
    "div.narrow.stack",
    field(
      "Data set",
      select(options, null, { onchange }),
      "A later period or another site, with the model’s inputs and the outcome.",
    ),
    rest,
  );
}

function earlierEvaluations({ name }, datasets) {
  const columns = [
    {
      title: "Evaluation of",
      kind: "name",
      cell: ({ id, request }) => h("a", { href: path`#/jobs/${id}` }, request.model),
    },
    {
      title: "On",
      cell: ({ dataset, request: { exclude, outcome } }) => [
        datasetLink(datasets.find(({ id }) => id === dataset)),
        outcome && h("div.hint", `Outcome: ${outcome}`),
        exclude.length > 0 &&
          h("div.hint", `Rows left out by ${exclude.map(({ column }) => column).join(", ")}`),
      ],
    },
    {
      title: "Beside",
      cell: ({ request: { compare, baselines = [] } }) =>
        [...compare, ...baselines.map(({ column }) => column)].join(", ") || NONE,
    },
    {
      title: "Events",
      kind: "number",
      cell: ({ result }) => (result ? `${count(result.events)} of ${count(result.rows)}` : NONE),
    },
    {
      title: "AUROC (95% interval)",
      kind: "number",
      cell: ({ result, state }) => (result ? interval(result.auroc) : badge(state)),
    },
    { title: "Made", kind: "nowrap", cell: (job) => moment(job.created_at) },
  ];
  return listTable("Evaluations", columns, "/v1/jobs", { evaluates: name, limit: 5 });
}
