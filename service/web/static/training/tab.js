// From marks on columns to a running job.

import { getAll, path } from "../app/api.js";
import { refresh } from "../app/navigation.js";
import { readingsSummary } from "../readings/summary.js";
import { isFinished } from "../ui/conditions.js";
import { notice } from "../ui/content.js";
import { fill, h } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { copyJob } from "./copying.js";
import { keeping, planFor } from "./drafts.js";
import { markingTable } from "./marking.js";
import { buildPanel } from "./panel.js";
import { adopt, copyMenu, lackingNotice, sourceNotice } from "./source.js";

const STEPS = [
  [
    "input",
    "Known at the decision",
    "Age, vital signs, history, the complaint as text. A score is made from these alone.",
  ],
  [
    "later",
    "Known later",
    "Lab results, length of stay. They teach the model, and are never asked for.",
  ],
  ["outcome", "The outcome", "What happened in the end, and what patients are ranked by."],
];

export async function trainingTab(dataset, { query: { from }, signal }) {
  const [versions, datasets] = await Promise.all([getAll("/v1/models"), getAll("/v1/datasets")]);
  const stored = { versions, datasets };
  if (from) {
    const copied = await copyJob(from, dataset, stored);
    if (signal.aborted) return null;
    adopt(copied);
    // The copy is made once: a reload must not undo what is then changed.
    history.replaceState(null, "", path`#/data/${copied.dataset.id}/train`);
    if (copied.dataset.id !== dataset.id) return void refresh();
  }
  const plan = planFor(dataset);
  const [steps, withheld] = [h("ol.timeline"), h("div.slot")];
  const [source, copy] = [sourceNotice(plan), copyMenu(dataset, stored)];
  const readings = readingsSummary(plan, datasets);
  const panel = buildPanel(plan, versions, readings.names, draw);
  function draw() {
    fill(
      steps,
      STEPS.map((step) => stepOf(plan, step)),
    );
    panel.draw();
  }
  function check() {
    source.check();
    panel.check();
    fill(withheld, withheldNotice(plan));
  }
  draw();
  check();
  const page = h(
    "div.stack",
    h(
      "section.card.stack.tight",
      h("div.spread", h("h2", "When is each column known?"), copy.menu),
      copy.slot,
      steps,
      h(
        "p.hint",
        "A later column marked as known at the decision gives a model that looks excellent and fails on the ward. “Follow-up” is the time to the outcome, or to the last contact. A “Score in use” is compared with. Labels are for maps; an id is only echoed.",
      ),
    ),
    source.element,
    lackingNotice(plan),
    readings.element,
    withheld,
    h("div.beside", markingTable(plan, draw), panel.element),
  );
  return keeping(plan, page, check);
}

function stepOf(plan, [mark, title, text]) {
  const names = { input: plan.inputs, later: plan.later, outcome: plan.named("outcome") }[mark];
  const columns = counted(names.length, "column") + (plan.hasReadings ? " and readings" : "");
  return h(
    `li.mark-${mark}`,
    h(
      "div.spread",
      h("strong", title),
      h("span.chip", mark === "outcome" ? (names[0] ?? "not marked") : columns),
    ),
    h("span", text),
  );
}

function withheldNotice({ exclude, holdout, rules }) {
  const lost = [...exclude, ...holdout, ...rules].filter((own) => own.withheld && !isFinished(own));
  const names = lost.map(({ column }) => column).join(", ");
  return (
    lost.length > 0 &&
    notice(
      "caution",
      `The values listed for ${names} could name patients, so the browser did not keep them. Type them again in their condition.`,
    )
  );
}
