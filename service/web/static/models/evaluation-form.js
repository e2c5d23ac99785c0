// What an evaluation needs to know of one data set.

import { get, path } from "../app/api.js";
import { columnLabels } from "../data/describe.js";
import { valuesInBrief } from "../data/profile.js";
import { startJob } from "../jobs/submit.js";
import { CONTROLS } from "../readings/editor.js";
import { noReadings, timelineOf, unfinishedReadings } from "../readings/tables.js";
import { asInTraining, readingsFields } from "../readings/trained.js";
import { baselineFields } from "../training/baselines.js";
import { eventFields, UNITS } from "../training/outcome.js";
import { conditionsEditor } from "../ui/conditions.js";
import { disclosure, failure } from "../ui/content.js";
import { checkbox, checkboxes, field, numberInput, numberOf, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { reference } from "../ui/format.js";
import { form, withoutEnter } from "../ui/forms.js";
import { ABSENT, INVALID } from "../ui/wording.js";
import { isLive } from "./list.js";

const AS_TRAINING = "Leave out the kinds of row that training left out";
const COMPARE = "Compare on the same patients with";
const OWN_CONTROLS = {
  ...CONTROLS,
  baselines: "Scores in use",
  compare: COMPARE,
  levels: "Levels, lowest first",
  no_score: "Means no score",
  riskier: "Riskier patients have",
  timeline: "Timed readings",
  training_exclusions: AS_TRAINING,
};

export function evaluationForm(dataset, { version, schema, rivals, datasets }) {
  const names = dataset.columns.map(({ name }) => name);
  const labels = columnLabels(
    dataset,
    schema.inputs.map((item) => [item.name, item]),
  );
  const cohort = { dataset, labels, exclude: [], readings: noReadings() };
  const compare = new Set(
    rivals.filter((other) => other.name === version.name && isLive(other)).map(reference),
  );
  const [outcome, baselines] = [outcomeSection(cohort, schema), baselineSection(cohort)];
  const [subgroups, readings] = [new Set(), h("div.stack")];
  const patient = select([["", "As in training"], ...names]);
  const asTraining = checkbox(AS_TRAINING, { checked: true });
  const [absent, invalid] = [checkbox(ABSENT), checkbox(INVALID)];

  /** A version that it is compared with may need readings where this one does not. */
  async function askForReadings() {
    const others = schema.timeline ? [] : [...compare];
    const schemas = await Promise.all(others.map((ref) => get(path`/v1/models/${ref}/schema`)));
    const reader = [schema, ...schemas].find(({ timeline }) => timeline);
    if (reader && cohort.readings.tables.length) return;
    cohort.readings = reader ? asInTraining(reader) : noReadings();
    fill(readings, reader && readingsFields(cohort, datasets));
  }

  async function submit() {
    await askForReadings();
    const unfinished = unfinishedReadings(cohort.readings, dataset);
    if (unfinished) throw new Error(`Timed readings are needed: ${unfinished}`);
    const request = {
      kind: "evaluate",
      model: reference(version),
      dataset: dataset.id,
      compare: [...compare],
      ...outcome.read(),
      baselines: baselines.read(),
      timeline: timelineOf(cohort.readings, dataset),
      exclude: cohort.exclude,
      training_exclusions: asTraining.control.checked,
      absent: absent.control.checked ? "missing" : "refuse",
      invalid: invalid.control.checked ? "flag" : "refuse",
      group_column: patient.value || null,
      subgroups: [...subgroups],
    };
    await startJob(request, { labels, controls: OWN_CONTROLS });
  }

  const showReadings = () => askForReadings().catch((error) => fill(readings, failure(error)));
  const choices = rivals.map((other) => [
    reference(other),
    reference(other) + (isLive(other) ? " (live)" : ""),
  ]);
  const categories = dataset.columns.filter(({ type }) => type === "category");
  showReadings();
  return withoutEnter(
    form(
      "Evaluate",
      submit,
      outcome.element,
      rivals.length > 0 &&
        h("div", { onchange: showReadings }, checkboxes(COMPARE, choices, compare)),
      readings,
      h("div", absent, invalid),
      h(
        "div.folds",
        disclosure("Scores in use", baselines.element),
        disclosure(
          "Rows to leave out",
          asTraining,
          conditionsEditor(cohort.exclude, names, { noun: "a condition", labels }),
          h("p.hint", "A condition here replaces training’s on the same column."),
        ),
        disclosure(
          "Patients and subgroups",
          field("Patient column", patient, "Where a patient has several rows."),
          categories.length > 0 &&
            checkboxes("Report separately by", labelled(categories, labels), subgroups),
        ),
      ),
    ),
  );
}

const labelled = (columns, labels) => columns.map(({ name }) => [name, labels.get(name) ?? name]);

/** Training's values start ticked in training's column, whether or not these rows have them. */
function outcomeSection({ dataset, labels }, schema) {
  const { outcome_column: trained, positive, follow_up: followUp } = schema;
  const plan = {
    dataset,
    labels,
    positives: new Map([[trained, new Set(positive)]]),
    competing: new Map([[trained, new Set(followUp?.competing)]]),
  };
  const options = [["", "Choose"], ...labelled(dataset.columns, labels)];
  const column = select(options, trained, { required: true, onchange: draw });
  const time = followUpSection(dataset, followUp, draw);
  const values = h("div");
  function draw() {
    fill(values, column.value && eventFields(plan, column.value, time.isGiven()));
  }
  function read() {
    const ticked = (sets) => [...(sets.get(column.value) ?? [])];
    return {
      outcome: column.value === trained ? null : column.value,
      positive: ticked(plan.positives),
      follow_up: time.isGiven() ? { ...time.read(), competing: ticked(plan.competing) } : null,
    };
  }
  draw();
  const timing = followUp ? time.element : disclosure("If the outcome takes time", time.element);
  return { element: h("div.stack", field("Outcome", column), values, timing), read };
}

function followUpSection({ columns }, trained, changed) {
  const numbers = columns.filter(({ type }) => type === "number");
  const blank = ["", trained ? "Choose" : "None"];
  const column = select([blank, ...numbers.map(({ name }) => name)], trained?.column, {
    required: Boolean(trained),
    onchange() {
      draw();
      changed();
    },
  });
  // The service checks training's unit against the event rate, and trusts one that is chosen.
  const usual = ["", trained ? `As in training: ${trained.unit}` : "Choose"];
  const unit = select([usual, ...UNITS], null, { required: !trained });
  const horizon = numberInput({
    required: true,
    fault: (text) => numberOf(text) <= 0 && "Type a time above 0.",
  });
  const further = h("div.halves");
  function draw() {
    const own = numbers.find(({ name }) => name === column.value);
    fill(
      further,
      own && field("Unit of time", unit, `Of ${own.name}, which runs from ${valuesInBrief(own)}.`),
      own && !trained && field("Horizon", horizon, "The time by which the event counts."),
    );
  }
  draw();
  return {
    element: h(
      "div.stack",
      field("Follow-up time", column, "From the decision to the event, or to the last contact."),
      further,
    ),
    isGiven: () => Boolean(trained || column.value),
    read: () => ({
      column: column.value,
      unit: unit.value || null,
      horizons: trained ? null : [numberOf(horizon.value)],
    }),
  };
}

function baselineSection({ dataset, labels }) {
  const [plan, chosen] = [{ dataset, labels, baselines: new Map() }, new Set()];
  const scores = dataset.columns.filter(({ type }) => type === "number" || type === "category");
  const fields = h("div.stack");
  const onchange = () =>
    fill(
      fields,
      [...chosen].map((name) => baselineFields(plan, name)),
    );
  const legend = "Columns that hold a score which the ward uses today";
  return {
    element: [h("div", { onchange }, checkboxes(legend, labelled(scores, labels), chosen)), fields],
    read: () => [...chosen].map((column) => ({ ...plan.baselines.get(column), column })),
  };
}
