// Starting a job that scores a stored data set.

import { get, getAll, path } from "../app/api.js";
import { columnLabels } from "../data/describe.js";
import { isLive, noModels } from "../models/list.js";
import { CONTROLS } from "../readings/editor.js";
import { noReadings, readingsFrom, timelineOf, unfinishedReadings } from "../readings/tables.js";
import { asInTraining, readingsFields } from "../readings/trained.js";
import { conditionsEditor } from "../ui/conditions.js";
import { card, disclosure, failure } from "../ui/content.js";
import { checkbox, field, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { meaning, reference } from "../ui/format.js";
import { form, withoutEnter } from "../ui/forms.js";
import { ABSENT, INVALID } from "../ui/wording.js";
import { startJob } from "./submit.js";

// Each has a label, and the field's values when it is ticked and when it is not.
const SWITCHES = {
  order: ["Put the riskiest first", "rank", "index"],
  explain: ["Give each patient’s reasons", true, false],
  absent: [ABSENT, "missing", "refuse"],
  invalid: [INVALID, "flag", "refuse"],
  monitor: ["These are today’s patients: count them in live performance and alerts", true, false],
};

export async function scoringTab(dataset, { me, query }) {
  const [versions, datasets, job] = await Promise.all([
    getAll("/v1/models"),
    getAll("/v1/datasets"),
    query.from && get(path`/v1/jobs/${query.from}`),
  ]);
  if (!versions.length) return noModels(me, "There is no model to score with");
  const earlier = job?.kind === "score" ? job.request : { exclude: [] };
  const refs = new Map(versions.map((version) => [reference(version), version]));
  const options = [...refs].map(([ref, own]) => [ref, isLive(own) ? `${ref} (live)` : ref]);
  const model = select([["", "Choose"], ...options], earlier.model ?? query.model, {
    required: true,
    onchange: () => showModel(),
  });
  const names = dataset.columns.map(({ name }) => name);
  const id = select([["", "The model’s own"], ...names], earlier.id_column);
  const boxes = Object.entries(SWITCHES).map(([key, [label, on, off]]) => {
    const box = checkbox(label, { checked: earlier[key] === on });
    return { box, read: () => [key, box.control.checked ? on : off] };
  });
  const subject = { dataset, exclude: earlier.exclude, readings: noReadings() };
  const needs = h("div.stack");
  let loading = null;

  async function describeModel(ref) {
    const schema = await get(path`/v1/models/${ref}/schema`);
    if (ref !== model.value) return null;
    subject.readings =
      ref === earlier.model
        ? readingsFrom(earlier.timeline, dataset, datasets, true)
        : asInTraining(schema);
    const version = refs.get(ref);
    fill(
      needs,
      version.actions.includes("rank") && h("p", `${meaning(version)}.`),
      schema.timeline && readingsFields(subject, datasets),
    );
    return schema;
  }

  function showModel() {
    fill(needs);
    loading = model.value && describeModel(model.value);
    return loading && loading.catch((error) => fill(needs, failure(error)));
  }

  async function submit() {
    const { inputs } = await loading;
    const unfinished = unfinishedReadings(subject.readings, dataset);
    if (unfinished) throw new Error(`This model needs readings: ${unfinished}`);
    const request = {
      kind: "score",
      dataset: dataset.id,
      model: model.value,
      action: model.value === earlier.model ? earlier.action : null,
      id_column: id.value || null,
      exclude: subject.exclude,
      timeline: timelineOf(subject.readings, dataset),
      ...Object.fromEntries(boxes.map(({ read }) => read())),
    };
    const labels = columnLabels(
      dataset,
      inputs.map((item) => [item.name, item]),
    );
    await startJob(request, { labels, controls: { ...CONTROLS, timeline: "Timed readings" } });
  }

  await showModel();
  const body = form(
    "Score",
    submit,
    h("div.fields", field("Model", model), field("Id column", id)),
    needs,
    h(
      "div",
      boxes.map(({ box }) => box),
    ),
    disclosure(
      "Rows to leave out",
      conditionsEditor(subject.exclude, names, { noun: "a condition" }),
    ),
  );
  return card("Score every row, and download the result", withoutEnter(body));
}
