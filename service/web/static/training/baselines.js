// How each score in use is read, so that the report can set it beside the model.

import { valuesInBrief } from "../data/profile.js";
import { field, group, input, listOf, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";

const RISKIER = [
  ["", "Choose"],
  ["higher", "A higher score"],
  ["lower", "A lower score"],
];
const ROLES = [
  ["", "Only compare with it"],
  ["input", "Also use it at the decision"],
  ["later", "Also learn from it, as a later column"],
];

/** `changed` hears of the score's role in training. Without it, none is asked for. */
export function baselineFields(plan, name, changed) {
  if (!plan.baselines.has(name)) plan.baselines.set(name, {});
  const reading = plan.baselines.get(name);
  const column = plan.dataset.columns.find((own) => own.name === name);
  const menu = (key, options, attributes) =>
    select(options, reading[key], {
      oninput: ({ target }) => (reading[key] = target.value || undefined),
      ...attributes,
    });
  const list = (key) =>
    input({
      value: reading[key]?.join("; "),
      oninput: ({ target }) => (reading[key] = listOf(target.value)),
    });
  return group(
    `Score in use: ${plan.labels.get(name) ?? name}`,
    h(
      "div.stack.tight.inset",
      field(
        "Riskier patients have",
        menu("riskier", RISKIER, { required: true }),
        `It holds ${valuesInBrief(column)}.`,
      ),
      field("Levels, lowest first", list("levels"), "Needed only for words: Green; Yellow; Red"),
      field("Means no score", list("no_score"), "Such as -9; not done"),
      changed && field("The model may", menu("role", ROLES, { onchange: changed })),
    ),
  );
}
