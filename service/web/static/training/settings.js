// The fields beside the marks. Each writes straight into the plan.

import { path, post } from "../app/api.js";
import { bandFields } from "../models/bands.js";
import { rulesEditor } from "../models/rules.js";
import { conditionsEditor } from "../ui/conditions.js";
import { disclosure } from "../ui/content.js";
import { checkbox, checkboxes, field, input, listOf, nameInput, numberOf, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { count } from "../ui/format.js";
import { GOALS } from "./marks.js";

/** The settings that are always shown. `bases` are the references of models that can embed. */
export function mainSettings(plan, bases) {
  const { kind, settings, target } = plan;
  if (kind === "transfer") settings.base ??= bases[0];
  return [
    kind === "transfer" &&
      field(
        "Existing model",
        bind(settings, "base", select(bases, settings.base, { required: true })),
      ),
    kind !== "ldr" && target && eventField(target, plan.positive),
    (kind === "risk" || kind === "study") && plan.earlier.follow_up && followUpField(plan),
    kind !== "study" &&
      field(
        "Model name",
        bind(settings, "model", nameInput({ value: settings.model })),
        "An existing name gets a new version, which goes live only when you promote it.",
      ),
  ];
}

export function furtherSettings(plan) {
  const { kind } = plan;
  const ranks = kind === "risk" || kind === "transfer";
  const names = plan.dataset.columns.map(({ name }) => name);
  return [
    ranks && disclosure("What the risk means", aboutFields(plan.about)),
    ranks && bandsFold(plan),
    disclosure("Validation", validationFields(plan, names)),
    disclosure("Rows to leave out", conditionsEditor(plan.exclude, names, { noun: "a condition" })),
    kind !== "transfer" && disclosure("Method", methodFields(plan)),
  ];
}

function bandsFold(plan) {
  if (plan.kind !== "risk") return disclosure("Bands", bandFields(plan.settings));
  async function findFlags() {
    const { dataset, inputs, categorical, exclude, rules, about, columns } = plan.request;
    const known = { inputs, categorical, exclude, rules, about, columns };
    return (await post(path`/v1/datasets/${dataset}/red-flags`, known)).red_flags;
  }
  const rules = rulesEditor(plan.rules, plan.named("input"), findFlags);
  const fold = disclosure("Bands and red flags", bandFields(plan.settings), rules);
  fold.addEventListener("toggle", () => fold.open && rules.offer());
  return fold;
}

function bind(object, key, control, read = (text) => text || null) {
  control.addEventListener("input", () => (object[key] = read(control.value)));
  return control;
}

function eventField({ name, profile }, positive) {
  const hint = "Not needed for 0/1, true/false or yes/no.";
  const label = `Values of ${name} that are the event`;
  const options = everyValue(profile);
  if (options && [...positive].every((value) => options.some(([own]) => own === value))) {
    return h("div", checkboxes(label, options, positive), h("p.hint", hint));
  }
  function oninput({ target }) {
    positive.clear();
    for (const value of listOf(target.value)) positive.add(value);
  }
  return field(
    label,
    input({ value: [...positive].join("; "), oninput }),
    `Set apart by semicolons. ${hint}`,
  );
}

function followUpField(plan) {
  const { column, unit, horizons, competing } = plan.earlier.follow_up;
  const rivals = competing.length ? ` Competing events: ${competing.join(", ")}.` : "";
  return h(
    "div",
    checkbox("Keep that job’s follow-up", {
      checked: plan.keepsFollowUp,
      onchange: ({ target }) => (plan.keepsFollowUp = target.checked),
    }),
    h(
      "p.hint",
      `Risks by ${horizons.join(", ")} ${unit}, from the column ${column}.${rivals} Without it, the outcome is a yes or a no, however long each patient was followed.`,
    ),
  );
}

export function aboutFields(about) {
  const words = (key, placeholder) => bind(about, key, input({ value: about[key], placeholder }));
  return [
    h("p.hint", "These words stand beside every score."),
    field("Risk of what", words("outcome", "death")),
    field("Over what time", words("horizon", "30 days")),
    field("Among whom", words("population", "adults with pneumonia")),
  ];
}

function validationFields({ kind, settings, subgroups, dataset }, names) {
  const column = (key) => bind(settings, key, select([["", "None"], ...names], settings[key]));
  const categories = dataset.columns.filter(
    ({ type, name }) => type === "category" || subgroups.has(name),
  );
  return [
    field(
      "Patient column",
      column("group_column"),
      "If a patient has several rows, they must not both train and test the model.",
    ),
    (kind === "risk" || kind === "study") &&
      field(
        "Time column",
        column("time_column"),
        "Tests the model on later rows than it learnt from.",
      ),
    kind === "risk" &&
      categories.length > 0 &&
      checkboxes(
        "Report separately by",
        categories.map(({ name }) => [name, name]),
        subgroups,
      ),
  ];
}

function methodFields({ kind, settings }) {
  const whole = (key) =>
    bind(
      settings,
      key,
      input({ value: settings[key], pattern: "\\d+", inputmode: "numeric" }),
      numberOf,
    );
  return [
    field("Method", bind(settings, "method", select(GOALS.get(kind).methods, settings.method))),
    kind === "ldr" && field("Dimensions", whole("dimensions"), "Left empty, the method chooses."),
    kind === "study" &&
      field(
        "Trials",
        whole("trials"),
        "20 if left empty. More take longer, and steady the curves.",
      ),
  ];
}

/** A column's values as options, or false if its profile does not list them all. */
function everyValue({ min, max, top, distinct }) {
  if (min === 0 && max === 1) return ["0", "1"].map((value) => [value, value]);
  return (
    top.length === distinct &&
    top.map((item) => [item.value, `${item.value} (${count(item.count)})`])
  );
}
