// From marks on columns to a running job.

import { get, getAll, path, post, withQuery } from "../app/api.js";
import { go } from "../app/navigation.js";
import { code, disclosure, notice } from "../ui/content.js";
import { field, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted, reference } from "../ui/format.js";
import { form } from "../ui/forms.js";
import { markingTable } from "./marking.js";
import { GOALS, MARKS } from "./marks.js";
import { Plan } from "./plan.js";
import { furtherSettings, mainSettings } from "./settings.js";

const TIMELINE = [
  [
    "input",
    "Known at the decision",
    "Age, vital signs, history. A score is made from these alone.",
  ],
  [
    "later",
    "Known later",
    "Lab results, length of stay. They teach the model, and are never asked for.",
  ],
  ["outcome", "The outcome", "What happened in the end, and what patients are ranked by."],
];

// Plans are kept by the file's hash, so that marks survive leaving the page or rereading the file.
const plans = new Map();

export async function trainingTab(dataset, { from }) {
  const versions = await getAll("/v1/models");
  let plan = plans.get(dataset.sha256) ?? new Plan(dataset);
  if (from && from !== plan.job) plan = Plan.from(dataset, await get(path`/v1/jobs/${from}`));
  plans.set(dataset.sha256, Object.assign(plan, { dataset }));
  const [timeline, panel] = [
    h("ol.timeline"),
    h("section.card.stack.panel", { "aria-label": "What to build" }),
  ];
  function update() {
    fill(
      timeline,
      TIMELINE.map((step) => timelineStep(plan, step)),
    );
    fill(panel, goalForm(plan, versions, update));
  }
  update();
  return [
    plan.earlier.timeline &&
      notice(
        "caution",
        "That job also read timed readings, which the console cannot give yet. What is built here sees these columns alone.",
      ),
    h(
      "section.card.stack.tight",
      h(
        "div.spread",
        h("h2", "When is each column known?"),
        earlierMarks(dataset, versions, plan.job),
      ),
      timeline,
      h(
        "p.hint",
        "A later column marked as known at the decision gives a model that looks excellent and fails on the ward. Labels are for maps; an id is only echoed.",
      ),
    ),
    plan.lacking.length > 0 &&
      notice(
        "caution",
        `That job also used columns that this data set lacks: ${plan.lacking.join(", ")}.`,
      ),
    h("div.beside", markingTable(plan, update), panel),
  ];
}

function timelineStep(plan, [mark, title, text]) {
  const names = plan.named(mark);
  const state = mark === "outcome" ? (names[0] ?? "not marked") : counted(names.length, "column");
  return h(
    `li.mark-${mark}`,
    h("div.spread", h("strong", title), h("span.chip", state)),
    h("span", text),
  );
}

function earlierMarks(dataset, versions, from) {
  const trained = versions.filter((version) => version.job && !version.derived_from);
  const onchange = ({ target }) =>
    go(withQuery(path`#/data/${dataset.id}/train`, { from: target.value }));
  const options = [
    ["", "Copy a model’s marks…"],
    ...trained.map((version) => [version.job, reference(version)]),
  ];
  return (
    trained.length > 0 &&
    select(options, from, { name: "earlier", "aria-label": "Copy a model’s marks", onchange })
  );
}

function goalForm(plan, versions, update) {
  const goal = GOALS.get(plan.kind);
  const bases = versions.filter(({ actions }) => actions.includes("embed")).map(reference);
  function onchange({ target }) {
    plan.goal = target.value;
    update();
    document.querySelector(".panel select").focus();
  }
  async function submit() {
    if (plan.unfinished) throw new Error(plan.unfinished);
    const { id } = await post("/v1/jobs", plan.request);
    go(path`#/jobs/${id}`);
  }
  const idle = ["input", "later", "outcome", "label"].filter(
    (mark) => !goal.uses.includes(mark) && plan.named(mark).length,
  );
  const request = h("div");
  const element = form(
    goal.action,
    submit,
    field(
      "Build",
      select(
        [...GOALS].map(([kind, { title }]) => [kind, title]),
        plan.kind,
        { onchange },
      ),
      goal.text,
    ),
    plan.unfinished && notice("info", plan.unfinished),
    idle.map((mark) =>
      notice("caution", `This does not use the columns marked “${MARKS.get(mark)}”.`),
    ),
    mainSettings(plan, bases),
  );
  element.append(
    h("div.folds", furtherSettings(plan), disclosure("The request, for the API", request)),
  );
  for (const name of ["input", "change", "click"]) {
    element.addEventListener(name, () => {
      const text = JSON.stringify(plan.request, null, 2);
      if (request.textContent !== text) fill(request, code(text));
    });
  }
  // Open the section of an invalid field, or the browser cannot show its error.
  element.addEventListener(
    "invalid",
    ({ target }) => target.closest("details")?.setAttribute("open", ""),
    true,
  );
  return element;
}
