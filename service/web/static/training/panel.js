// The form beside the marks, which starts the job.

import { startJob } from "../jobs/submit.js";
import { CONTROLS } from "../readings/editor.js";
import { code, disclosure, notice } from "../ui/content.js";
import { field, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { form, withoutEnter } from "../ui/forms.js";
import { liveBands } from "./live.js";
import { GOALS, MARKS } from "./marks.js";
import { requestOf } from "./request.js";
import { furtherSettings, mainSettings } from "./settings.js";

const OWN_CONTROLS = {
  ...CONTROLS,
  baselines: "Score in use",
  direction: "Direction",
  horizons: "Horizons",
  "follow_up.horizons": "Horizons",
  levels: "Levels, lowest first",
  no_score: "Means no score",
  riskier: "Riskier patients have",
  "options.most_inputs": "Most inputs",
  options: "Method",
};

/** How messages about a job that trains name its columns and controls. */
export const trainingWording = (labels) => ({ labels, controls: OWN_CONTROLS });

/** `draw()` builds it anew from the plan; `check()` updates only what follows from typing. */
export function buildPanel(plan, versions, readings, changed) {
  const element = withoutEnter(h("section.card.stack.panel", { "aria-label": "What to build" }));
  const [request, toDo] = [h("div"), h("div.slot")];
  const live = liveBands(plan, versions, changed);

  async function submit() {
    if (plan.unfinished) throw new Error(plan.unfinished);
    await startJob(requestOf(plan), trainingWording(plan.labels));
  }

  function check() {
    const text = JSON.stringify(requestOf(plan), null, 2);
    if (request.textContent !== text) fill(request, code(text));
    const { unfinished } = plan;
    fill(toDo, unfinished && notice("info", unfinished));
    // What is unfinished is said first, before the browser points to any one field.
    element.firstChild.noValidate = Boolean(unfinished);
    live.check();
  }

  function draw() {
    const title = (fold) => fold.firstChild.textContent;
    const controls = () => [...element.querySelectorAll("input, select, button")];
    const open = [...element.querySelectorAll("details[open]")].map(title);
    const focused = document.activeElement.labels?.[0]?.textContent;
    const body = form(
      GOALS.get(plan.kind).action,
      submit,
      goalFields(plan, changed),
      toDo,
      mainSettings(plan, versions, changed),
      live.element,
    );
    const folds = [
      furtherSettings(plan, readings),
      disclosure("The request, for the API", request),
    ];
    const hadFocus = element.contains(document.activeElement);
    body.append(h("div.folds", folds));
    fill(element, body);
    for (const fold of element.querySelectorAll("details")) fold.open = open.includes(title(fold));
    const same = controls().find(({ labels }) => focused && labels[0]?.textContent === focused);
    if (hadFocus) (same ?? body.querySelector(".primary")).focus();
    check();
  }

  return { element, draw, check };
}

function goalFields(plan, changed) {
  const goal = GOALS.get(plan.kind);
  function onchange({ target }) {
    plan.goal = target.value;
    changed();
  }
  const goals = [...GOALS].map(([kind, { title }]) => [kind, title]);
  const idle = [...MARKS.keys()].filter(
    (mark) => ![...goal.uses, "id", "unused"].includes(mark) && plan.named(mark).length,
  );
  return [
    field("Build", select(goals, plan.kind, { onchange }), goal.text),
    idle.map((mark) =>
      notice("caution", `This does not use the columns marked “${MARKS.get(mark)}”.`),
    ),
  ];
}
