// The job that a plan amounts to.

import { timelineOf } from "../readings/tables.js";
import { GOALS } from "./marks.js";

/** Without the note that a condition's values were left out of storage. */
export const asSent = (conditions) => conditions.map(({ withheld, ...condition }) => condition);

export function requestOf(plan) {
  const { kind, method, settings, carried } = plan;
  const { options, ...kept } = carried?.kind === kind ? carried.fields : {};
  const own = method === "additive" &&
    settings.most_inputs && { most_inputs: settings.most_inputs };
  const tuned = { ...(carried?.method === method && options), ...own };
  return {
    kind,
    dataset: plan.dataset.id,
    id_column: plan.named("id")[0],
    group_column: settings.group_column,
    exclude: asSent(plan.exclude),
    timeline: timelineOf(plan.readings, plan.dataset),
    ...FIELDS[kind](plan),
    ...kept,
    options: Object.keys(tuned).length ? tuned : undefined,
  };
}

const FIELDS = {
  risk: (plan) => ({
    ...cohort(plan),
    ...ranker(plan),
    follow_up: followUp(plan),
    baselines: plan.named("baseline").map((column) => {
      const { role, ...reading } = plan.baselines.get(column) ?? {};
      return { ...reading, column };
    }),
    rules: asSent(plan.rules),
    subgroups: plan.names.filter((name) => plan.subgroups.has(name)),
  }),
  study: (plan) => ({ ...cohort(plan), trials: plan.settings.trials ?? undefined }),
  ldr: (plan) => ({
    ...inputs(plan),
    model: plan.settings.model,
    dimensions: plan.settings.dimensions,
    labels: plan.named("label").map((column) => ({ column, weight: plan.weights.get(column) })),
  }),
  transfer: (plan) => ({
    ...ranker(plan),
    base: plan.settings.base,
    label: plan.target,
    positive: [...(plan.positives.get(plan.target) ?? [])],
    holdout: asSent(plan.holdout),
  }),
};

function inputs(plan) {
  const texts = plan.named("text");
  const isCoded = (name) => plan.categorical.has(name) && !texts.includes(name);
  return {
    inputs: plan.inputs,
    texts,
    method: plan.method,
    categorical: used(plan, plan.categorical).filter(isCoded),
  };
}

function cohort(plan) {
  return {
    ...inputs(plan),
    outcome: plan.target,
    positive: [...(plan.positives.get(plan.target) ?? [])],
    extra_tasks: plan.later,
    time_column: plan.settings.time_column,
  };
}

function followUp(plan) {
  const [column] = plan.named("time");
  const competing = [...(plan.competing.get(plan.target) ?? [])];
  return column && { column, ...plan.followUp, competing };
}

function ranker(plan) {
  const { model, low_risk_rate, high_risk_share, high_risk_probability } = plan.settings;
  const [columns, inputs] = [new Set(plan.names), new Set(plan.inputs)];
  function meaning(name) {
    const { direction, ...rest } = plan.meanings.get(name);
    const isBound = plan.method === "additive" && (inputs.has(name) || !columns.has(name));
    return [name, { ...rest, direction: isBound ? direction : undefined }];
  }
  const described = [...plan.meanings.keys()];
  const names = plan.kind === "transfer" ? described : used(plan, described);
  return {
    model,
    low_risk_rate,
    high_risk_share,
    high_risk_probability,
    about: plan.about,
    columns: Object.fromEntries(names.map(meaning)),
  };
}

/** Those of `names` that the job reads. One that never was a column is a reading's. */
function used(plan, names) {
  const marked = GOALS.get(plan.kind).uses.flatMap((mark) => plan.named(mark));
  const read = new Set([
    ...marked,
    ...plan.inputs,
    ...(plan.kind === "risk" ? plan.subgroups : []),
  ]);
  const columns = new Set(plan.names);
  return [...names].filter((name) =>
    columns.has(name) ? read.has(name) : plan.hasReadings && !plan.marks.has(name),
  );
}
