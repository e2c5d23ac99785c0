// The fields beside the marks. Each writes straight into the plan.

import { path, post } from "../app/api.js";
import { bandFields } from "../models/bands.js";
import { rulesEditor } from "../models/rules.js";
import { conditionsEditor, isFinished } from "../ui/conditions.js";
import { disclosure } from "../ui/content.js";
import { checkboxes, field, input, nameInput, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { reference } from "../ui/format.js";
import { baselineFields } from "./baselines.js";
import { methodFields } from "./method.js";
import { outcomeFields } from "./outcome.js";
import { requestOf } from "./request.js";

/** The settings that are always shown. `changed` draws them again. */
export function mainSettings(plan, versions, changed) {
  const { kind, settings } = plan;
  const bases = versions.filter(({ actions }) => actions.includes("embed")).map(reference);
  if (kind === "transfer" && !bases.includes(settings.base))
    settings.base = settings.base ? null : bases[0];
  const options = settings.base ? bases : [["", "Choose"], ...bases];
  return [
    kind === "transfer" &&
      field(
        "Existing model",
        bind(settings, "base", select(options, settings.base, { required: true })),
      ),
    kind !== "ldr" && plan.target && outcomeFields(plan),
    kind === "risk" && plan.named("baseline").map((name) => baselineFields(plan, name, changed)),
    kind !== "study" &&
      field(
        "Model name",
        bind(settings, "model", nameInput({ value: settings.model })),
        "An existing name gets a new version, which goes live only when you promote it.",
      ),
  ];
}

/** `readings` is a promise of the names of the readings that are inputs. */
export function furtherSettings(plan, readings) {
  const { kind, names } = plan;
  const ranks = kind === "risk" || kind === "transfer";
  const editor = (conditions) => conditionsEditor(conditions, names, { noun: "a condition" });
  return [
    ranks && disclosure("What the risk means", aboutFields(plan.about)),
    ranks && bandsFold(plan, readings),
    disclosure("Validation", validationFields(plan)),
    disclosure("Rows to leave out", editor(plan.exclude)),
    kind === "transfer" &&
      disclosure(
        "Rows to hold out",
        h("p.hint", "To compare on. With none, the comparison is cross-validated."),
        editor(plan.holdout),
      ),
    (kind !== "transfer" || plan.carried) && disclosure("Method", methodFields(plan, readings)),
  ];
}

function bandsFold(plan, readings) {
  if (plan.kind !== "risk") return disclosure("Bands", bandFields(plan.settings));
  async function findFlags() {
    const { dataset, inputs, categorical, timeline, about, ...request } = requestOf(plan);
    // A range that is half typed must not cost the offer.
    const whole = ({ range, ...meaning }) => (range?.length ? { ...meaning, range } : meaning);
    const columns = Object.fromEntries(
      Object.entries(request.columns).map(([name, meaning]) => [name, whole(meaning)]),
    );
    const [exclude, rules] = [request.exclude, request.rules].map((all) => all.filter(isFinished));
    const known = { inputs, categorical, timeline, exclude, rules, about, columns };
    return (await post(path`/v1/datasets/${dataset}/red-flags`, known)).red_flags;
  }
  const place = h("div");
  const fold = disclosure("Bands and red flags", bandFields(plan.settings), place);
  const offer = () => fold.open && place.firstChild.offer();
  const draw = (names) =>
    fill(place, rulesEditor(plan.rules, [...plan.inputs, ...names], findFlags));
  draw([]);
  readings.then((names) => names.length > 0 && draw(names) && offer());
  fold.addEventListener("toggle", offer);
  return fold;
}

function bind(object, key, control) {
  control.addEventListener("input", () => (object[key] = control.value || null));
  return control;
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

function validationFields({ kind, settings, subgroups, dataset, names }) {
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
