// A plan from an earlier job: its marks, its data's corrections, and the bands that wards have now.

import { get, path } from "../app/api.js";
import { withCorrections } from "../data/alike.js";
import { areOneTable } from "../data/describe.js";
import { jobTitle } from "../jobs/progress.js";
import { fingerprint } from "../jobs/submit.js";
import { isLive } from "../models/list.js";
import { readingsFrom } from "../readings/tables.js";
import { reference } from "../ui/format.js";
import { GOALS } from "./marks.js";
import { Plan } from "./plan.js";
import { requestOf } from "./request.js";

const SETTINGS = ["model", "method", "base", "trials", "dimensions", "group_column", "time_column"];
const CUTS = ["low_risk_rate", "high_risk_share", "high_risk_probability"];
const CARRIED = [
  "metric",
  "lowest_risk_fraction",
  "seed",
  "compare_without_extra_tasks",
  "size",
  "sizes",
  "task_weights",
];

const pick = (object, keys) =>
  Object.fromEntries(keys.filter((key) => key in object).map((key) => [key, object[key]]));
const nameKey = (name) => name.normalize().trim().toLowerCase().replace(/\s+/g, " ");

/**
 * The plan may be for a new data set: `dataset`, read again with the earlier corrections. Its bands
 * are those of the `chosen` version, or else of the live one, if that came from this job.
 */
export async function copyJob(id, dataset, { versions, datasets }, chosen) {
  const job = await get(path`/v1/jobs/${id}`).catch((error) => {
    if (error.code === "unreachable") throw error;
    throw new Error("The job that had these marks is not stored here, so they cannot be copied.");
  });
  if (!GOALS.has(job.kind)) throw new Error("That job has no marks to copy.");
  const made = versions.filter((version) => version.job === id);
  const was = { id: job.dataset, versions: made.map(reference) };
  const read = await withCorrections(dataset, was, datasets);
  const plan = fromRequest(read.dataset, job.request);

  const earlier = datasets.find((other) => other.id === job.dataset);
  const areSameRows = Boolean(earlier) && areOneTable(earlier, dataset);
  plan.readings = readingsFrom(job.request.timeline, read.dataset, datasets, areSameRows);
  const notes = [read.note];
  const version = chosen ?? made.find(isLive);
  if (version?.derived_from && version.version !== job.model.version) {
    useBands(plan, await bandsOf(version));
    notes.push(`The bands and rules are those of ${reference(version)}.`);
  }
  const spelt = new Map(plan.names.map((name) => [nameKey(name), name]));
  for (const { name } of plan.lacking) {
    if (spelt.has(nameKey(name))) plan.rename(name, spelt.get(nameKey(name)));
  }
  plan.source = {
    title: chosen ? reference(chosen) : `the job “${jobTitle(job)}”`,
    notes: notes.filter(Boolean),
    caution: read.caution,
    fingerprint: fingerprint(requestOf(plan)),
  };
  return plan;
}

export const isEdited = (plan) => plan.source.fingerprint !== fingerprint(requestOf(plan));

export const bandsOf = async (version) =>
  (await get(path`/v1/models/${reference(version)}/schema`)).bands;

export function useBands(plan, bands) {
  Object.assign(plan.settings, pick(bands, CUTS));
  plan.rules = structuredClone(bands.rules);
}

function fromRequest(dataset, request) {
  const { kind, method, follow_up: followUp, baselines = [], labels } = request;
  const { most_inputs, ...options } = request.options ?? {};
  const plan = new Plan(dataset, {
    goal: kind,
    about: { ...request.about },
    meanings: new Map(Object.entries(request.columns ?? {})),
    weights: new Map(labels?.map(({ column, weight }) => [column, weight])),
    subgroups: new Set(request.subgroups),
    categorical: new Set(request.categorical),
    ...structuredClone(pick(request, ["exclude", "holdout", "rules"])),
    settings: { high_risk_share: 0.1, ...pick(request, [...SETTINGS, ...CUTS]), most_inputs },
    carried: { kind, method, fields: { ...pick(request, CARRIED), options } },
  });
  const named = {
    id: [request.id_column],
    input: request.inputs,
    text: request.texts,
    later: request.extra_tasks,
    outcome: [request.outcome],
    time: [followUp?.column],
    label: labels?.map(({ column }) => column) ?? [request.label],
  };
  for (const [mark, names] of Object.entries(named)) plan.mark(names?.filter(Boolean) ?? [], mark);
  for (const { column, ...reading } of baselines) {
    plan.baselines.set(column, { ...reading, role: plan.marks.get(column) });
    plan.mark([column], "baseline");
  }
  const target = request.outcome ?? request.label;
  if (request.positive?.length) plan.positives.set(target, new Set(request.positive));
  if (followUp) {
    plan.followUp = pick(followUp, ["unit", "horizons"]);
    plan.competing.set(target, new Set(followUp.competing));
  }
  return plan;
}
