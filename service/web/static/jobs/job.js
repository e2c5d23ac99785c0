// One job: its progress while it runs, and then what came of it.

import { call, get, path, post } from "../app/api.js";
import { goUnlessLeft, refresh } from "../app/navigation.js";
import { curveChart } from "../charts/curve.js";
import { columnLabels } from "../data/describe.js";
import { GOALS } from "../training/marks.js";
import { trainingWording } from "../training/panel.js";
import { badge, card, code, disclosure, failure, notice, pageHead, said } from "../ui/content.js";
import { button, linkButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { moment, percent } from "../ui/format.js";
import { actionButton, ask } from "../ui/forms.js";
import { givenCard } from "./given.js";
import { follow, isUnfinished, jobTitle, timeTaken } from "./progress.js";
import { result } from "./results.js";

export async function jobPage({ steps: [id], signal }) {
  const job = await get(path`/v1/jobs/${id}`);
  const datasets = await storedDatasets(job);
  const labels = columnLabels(datasets.get(job.dataset), Object.entries(job.request.columns ?? {}));
  const wording = trainingWording(labels);
  const tab = GOALS.has(job.kind) ? "train" : job.kind === "score" && "score";
  const running = isUnfinished(job);
  const cancel = () => post(path`/v1/jobs/${id}/cancel`).then(() => signal.aborted || refresh());
  const took = !running && job.started_at ? `, and took ${timeTaken(job)}` : "";
  return h(
    "div.stack",
    pageHead(
      jobTitle(job),
      [
        !running && badge(job.state),
        ` Submitted ${moment(job.created_at)} by ${job.created_by}${took}`,
      ],
      running && actionButton("Cancel the job", cancel),
      !running && button("Delete", () => remove(job)),
      !running &&
        tab &&
        datasets.has(job.dataset) &&
        linkButton("Change and run again", path`#/data/${job.dataset}/${tab}?from=${id}`),
    ),
    running && job.cautions.map((text) => notice("caution", said(text, wording))),
    running ? progress(job, signal) : await ending(job, signal, wording),
    givenCard(job, datasets, labels),
    !running && job.curve.length > 1 && job.model && curveCard(job, signal).element,
    disclosure("The request, for the API", code(job.request)),
  );
}

/** Its cohort and its readings by id, less any that have been deleted. */
async function storedDatasets({ dataset, request }) {
  const ids = new Set([dataset, ...[request.timeline ?? []].flat().map((spec) => spec.dataset)]);
  const find = (id) =>
    get(path`/v1/datasets/${id}`).catch((error) => {
      if (!error.code?.endsWith("not_found")) throw error;
    });
  const found = await Promise.all([...ids].map(find));
  return new Map(found.filter(Boolean).map((own) => [own.id, own]));
}

function remove({ id }) {
  const go = goUnlessLeft();
  const work = () => call("DELETE", path`/v1/jobs/${id}`).then(() => go("#/jobs"));
  ask(
    { title: "Delete this job?", action: "Delete", danger: true, work },
    h("p", "Its request, result and files are removed. A version that it trained stays."),
  );
}

function progress(first, signal) {
  const [stage, figures, trouble] = [
    h("div.row", { role: "status" }),
    h("span.hint"),
    h("div.slot"),
  ];
  const bar = h("progress", { max: 1, "aria-label": "Progress" });
  const curve = first.model && curveCard(first, signal);
  let shown = null;
  function show(job) {
    if (!isUnfinished(job)) return refresh();
    const words = job.state === "queued" ? "Waiting for a free worker" : job.stage;
    if (words !== shown) fill(stage, badge(job.state), (shown = words));
    bar.value = job.progress;
    fill(figures, job.started_at && `${percent(job.progress, 0)} after ${timeTaken(job)}`);
    fill(
      trouble,
      job.attempts > 1 && notice("info", `This is attempt ${job.attempts}: a worker stopped.`),
    );
    curve?.show(job);
  }
  show(first);
  follow(first, { signal, every: 500, show, lost: (error) => fill(trouble, failure(error)) });
  return [
    card(
      null,
      h("div.spread", stage, figures),
      bar,
      trouble,
      h("p.hint", "The job goes on if you leave this page."),
    ),
    curve?.element,
  ];
}

function curveCard(job, signal) {
  const body = h(
    "div",
    h("p.hint", "It appears once a method that learns in steps has taken two."),
  );
  const hint =
    "The error of one of the models in training, on rows that it does not learn from. Lower is better.";
  let chart = null;
  function show({ curve }) {
    if (curve.length < 2) return;
    if (!chart) fill(body, (chart = curveChart(signal)).element, h("p.hint", hint));
    chart.show(curve);
  }
  show(job);
  return { element: card("Validation curve", body), show };
}

function ending(job, signal, wording) {
  if (job.state === "succeeded") return result(job, signal, wording);
  return job.error
    ? failure({ message: job.error.detail, wording })
    : notice("info", "The job was cancelled, and made nothing.");
}
