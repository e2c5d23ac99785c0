// The method, and the settings that belong to it.

import { button, checkboxes, field, group, input, numberOf, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { GOALS } from "./marks.js";

const DIRECTIONS = [
  ["", "Either way"],
  ["raises", "Only raises the risk"],
  ["lowers", "Only lowers the risk"],
];
const HINTS = {
  auto: "The most accurate, as a rule.",
  additive: "A table of points that a committee can read. It takes no text.",
};
const DEFAULTS = {
  metric: "auroc",
  lowest_risk_fraction: 0.3,
  seed: 0,
  compare_without_extra_tasks: true,
};

/** `readings` is a promise of the names of the readings that are inputs. */
export function methodFields(plan, readings) {
  const { kind, settings } = plan;
  const whole = (key, attributes) =>
    input({
      value: settings[key],
      pattern: "[1-9]\\d*",
      title: "A whole number",
      inputmode: "numeric",
      oninput: ({ target }) => (settings[key] = numberOf(target.value)),
      ...attributes,
    });
  const own = h("div.stack");
  function draw() {
    fill(
      own,
      HINTS[plan.method] && h("p.hint", HINTS[plan.method]),
      plan.method === "additive" && [
        field(
          "Most inputs",
          whole("most_inputs", { pattern: "100|[1-9]\\d?", title: "From 1 to 100" }),
          "Left empty, it keeps them all. One that is left out cannot warn of anything.",
        ),
        directions(plan, readings),
      ],
      carried(plan, draw),
    );
  }
  function onchange({ target }) {
    settings.method = target.value;
    draw();
  }
  draw();
  const coded = [...plan.categorical].map((name) => [name, name]);
  return [
    kind !== "transfer" &&
      field("Method", select(GOALS.get(kind).methods, plan.method, { onchange })),
    own,
    kind === "ldr" && field("Dimensions", whole("dimensions"), "Left empty, the method chooses."),
    kind === "study" &&
      field(
        "Trials",
        whole("trials"),
        "20 if left empty. More take longer, and steady the curves.",
      ),
    coded.length > 0 && checkboxes("Read as categories", coded, plan.categorical),
  ];
}

function directions(plan, readings) {
  const { labels } = plan;
  const menu = (name) =>
    field(
      `More ${labels.get(name) ?? name}`,
      select(DIRECTIONS, plan.meanings.get(name)?.direction, {
        onchange: ({ target }) => plan.describe(name, { direction: target.value || null }),
      }),
    );
  const inputs = new Set(plan.inputs);
  const hasOrder = ({ name, type, profile }) =>
    type === "number" ||
    type === "date" ||
    profile.distinct === 2 ||
    plan.meanings.get(name)?.direction;
  const columns = plan.dataset.columns.filter(
    (column) => inputs.has(column.name) && hasOrder(column),
  );
  const menus = h(
    "div.stack.tight.inset",
    columns.map(({ name }) => menu(name)),
  );
  readings.then((names) => menus.append(...names.filter((name) => !inputs.has(name)).map(menu)));
  return group("Direction", h("p.hint", "Of a number, or of a yes."), menus);
}

/** A copied job's settings that have no control are shown, so that none acts unseen. */
function carried(plan, changed) {
  if (plan.carried?.kind !== plan.kind) return null;
  const { options, ...fields } = plan.carried.fields;
  const words = unusualSettings({ ...fields, ...(plan.carried.method === plan.method && options) });
  function drop() {
    plan.carried = null;
    changed();
  }
  return (
    words.length > 0 &&
    h(
      "p.hint",
      `Kept from the copied job: ${words.join(", ")}. `,
      button("Drop these", drop, { look: "quiet" }),
    )
  );
}

/** Such as "seed 7", for each of `settings` that is not at its default. */
export function unusualSettings(settings) {
  return Object.entries(settings)
    .filter(([key, value]) => value != null && value !== DEFAULTS[key] && String(value))
    .map(([key, value]) => `${key.replaceAll("_", " ")} ${value}`);
}
