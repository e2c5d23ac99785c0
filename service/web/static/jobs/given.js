// What a job was given, in words.

import { path } from "../app/api.js";
import { datasetName, howRead } from "../data/describe.js";
import { cutsInWords } from "../training/live.js";
import { unusualSettings } from "../training/method.js";
import { conditionInWords } from "../ui/conditions.js";
import { card } from "../ui/content.js";
import { h } from "../ui/dom.js";
import { capital, counted } from "../ui/format.js";

const MOST_NAMES = 40;

/** `datasets` are those that it names and are still stored, by id. */
export function givenCard({ request }, datasets, labels) {
  const plain = (text) => text.toLowerCase().replaceAll("_", " ");
  function name(column) {
    const label = labels.get(column) ?? column;
    return column && (plain(label) === plain(column) ? label : `${label} (${column})`);
  }
  const conditions = (all) => all?.map((own) => conditionInWords(own, labels)).join("; ");
  const model = (ref) => ref && h("a", { href: path`#/models/${ref}` }, ref);
  const { texts = [], follow_up: followUp, seed, metric } = request;
  const directed = Object.entries(request.columns ?? {}).filter(([, own]) => own.direction);
  const facts = [
    ["Data set", datasetLink(datasets.get(request.dataset))],
    ...[request.timeline ?? []].flat().map((spec) => ["Readings", readings(spec, datasets)]),
    ["Model", ["score", "evaluate"].includes(request.kind) && model(request.model)],
    ["Existing model", model(request.base)],
    ["Compared with", request.compare?.join(", ")],
    ["Outcome", outcome(name(request.outcome ?? request.label), request.positive)],
    ["Follow-up", followUp && followUpInWords(followUp, name)],
    ["At the decision", listed(request.inputs?.filter((own) => !texts.includes(own)).map(name))],
    ["Text", listed(texts.map(name))],
    ["Later", listed(request.extra_tasks?.map(name))],
    ["Labels", listed(request.labels?.map(({ column }) => name(column)))],
    [
      "Score in use",
      request.baselines
        ?.map((own) => `${name(own.column)}, where ${own.riskier} is riskier`)
        .join("; "),
    ],
    ["Read as categories", listed(request.categorical?.map(name))],
    ["Id", name(request.id_column)],
    ["Rows left out", conditions(request.exclude)],
    ["Rows held out", conditions(request.holdout)],
    ["Patient column", name(request.group_column)],
    ["Time column", name(request.time_column)],
    ["Reported separately by", listed(request.subgroups?.map(name))],
    ["Bands", "high_risk_share" in request && capital(cutsInWords(request))],
    ["Rules", conditions(request.rules)],
    [
      "Method",
      request.method &&
        [request.method, ...unusualSettings({ ...request.options, seed, metric })].join(", "),
    ],
    [
      "Directions",
      directed.map(([own, { direction }]) => `${name(own)} ${direction} the risk`).join("; "),
    ],
    ["Absent columns", request.absent === "missing" && "Taken as not measured"],
    ["Unreadable cells", request.invalid === "flag" && "Their patients are set aside"],
  ];
  const fact = ([term, value]) => value && h("div", h("dt", term), h("dd", value));
  return card(
    "What it was given",
    h(
      "dl.given",
      facts.map((pair) => fact(pair) || null),
    ),
  );
}

function datasetLink(dataset) {
  if (!dataset) return "Deleted since";
  const facts = [counted(dataset.rows, "row"), ...howRead(dataset)].join("; ");
  return [h("a", { href: path`#/data/${dataset.id}` }, datasetName(dataset)), ` (${facts})`];
}

function readings({ dataset, key, decision, time, unit, zone, columns, use }, datasets) {
  const words = [
    key && `joined by ${key}`,
    time && `timed by ${time}`,
    decision && `known up to ${decision}`,
    (unit ?? zone) && `in ${unit ?? zone}`,
    columns.length > 0 && `measuring ${listed(columns)}`,
    use && `of which only these may be inputs: ${listed(use) || "none"}`,
  ];
  return [datasetLink(datasets.get(dataset)), words.map((part) => (part ? `, ${part}` : null))];
}

function outcome(column, positive) {
  return (
    column && (positive?.length ? `${column}, where the event is ${positive.join(" or ")}` : column)
  );
}

function followUpInWords({ column, unit, horizons, competing }, name) {
  return [
    name(column),
    horizons ? `risks by ${horizons.join(", ")} ${unit ?? ""}` : unit && `in ${unit}`,
    competing?.length > 0 && `competing: ${competing.join(", ")}`,
  ]
    .filter(Boolean)
    .join("; ");
}

function listed(names = []) {
  const more = names.length - MOST_NAMES;
  return names.slice(0, MOST_NAMES).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
