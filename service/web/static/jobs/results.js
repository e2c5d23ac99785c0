// The result of each kind of job.

import { get, getAll, path, post, send } from "../app/api.js";
import { goUnlessLeft } from "../app/navigation.js";
import { reportFrame } from "../models/frame.js";
import { callName } from "../models/list.js";
import { aboutFields } from "../training/settings.js";
import { card, notice, said, tiles } from "../ui/content.js";
import { linkButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { save } from "../ui/files.js";
import { count, counted, interval, NONE, percent, reference } from "../ui/format.js";
import { actionButton, ask } from "../ui/forms.js";
import { table } from "../ui/tables.js";

const PLOTS = {
  "error-by-task-weight.png": "Error against the weight given to the later columns",
  "error-by-size.png":
    "Error against the number of training rows, with and without the later columns",
};
const FORMATS = { csv: "CSV", xlsx: "Excel", parquet: "Parquet" };
const VERDICTS = { better: "Better", no_better: "Not clearly different", worse: "Worse" };

const readFile = (job, name) => send("GET", path`/v1/jobs/${job.id}/files/${name}`);

export async function result(job, signal, wording) {
  if (job.kind === "score") return scored(job, wording);
  const body = job.model ? trained : { study, evaluate }[job.kind];
  const download = (name) => actionButton(name, async () => save(await readFile(job, name), name));
  return [
    await body?.(job, signal, wording),
    job.files.length > 0 && card("Files", h("div.row", job.files.map(download))),
  ];
}

function scored(job, wording) {
  const { model, rows, notes } = job.result;
  function download(file) {
    const ending = file.split(".").pop();
    const work = async () => save(await readFile(job, file), `scores-${model}.${ending}`);
    return actionButton(`Download ${FORMATS[ending]}`, work);
  }
  return card(
    `${counted(rows, "row")} scored by ${model}`,
    notes.map((note) => notice("info", said(note, wording))),
    job.files.length
      ? h("div.row", job.files.map(download))
      : notice("info", "The scores were deleted with their data set."),
  );
}

function headline({ rows, events, auroc }) {
  return tiles([
    auroc && [
      "AUROC",
      auroc.estimate.toFixed(3),
      `95% interval ${auroc.low.toFixed(3)} to ${auroc.high.toFixed(3)}`,
    ],
    rows != null && ["Rows", count(rows)],
    events != null && ["Events", count(events), `${percent(events / rows)} of the rows`],
  ]);
}

async function trained(job, _, wording) {
  const ref = reference(job.model);
  const version = (await getAll("/v1/models", { name: job.model.name })).find(
    (item) => item.version === job.model.version,
  );
  if (!version) return notice("info", `${ref} has since been deleted.`);
  const { actions, aliases } = version;
  return card(
    `${ref} is ready`,
    headline(job.result),
    h(
      "div.stack.tight",
      job.result.findings?.map(({ level, text }) => notice(level, said(text, wording))),
    ),
    !aliases.includes("live") &&
      notice("info", "It is not live: wards see it only once it is promoted."),
    h(
      "div.row",
      linkButton("Read the report", path`#/models/${ref}/report`, "primary"),
      actions.includes("rank") &&
        linkButton("Rank patients with it", path`#/rank?model=${callName(version)}`),
      actions.includes("embed") && linkButton("Explore the map", path`#/models/${ref}/map`),
      linkButton("Compare versions", path`#/models/${ref}/versions`),
    ),
  );
}

async function study(job, signal) {
  const { conclusion, by_size: sizes, trials } = job.result;
  async function plot([name, caption]) {
    const src = URL.createObjectURL(await (await readFile(job, name)).blob());
    signal.addEventListener("abort", () => URL.revokeObjectURL(src));
    return h("img", { src, alt: caption });
  }
  const error = ({ mean, standard_error: spread }) => `${mean.toFixed(4)} ± ${spread.toFixed(4)}`;
  const columns = [
    { title: "Training rows", kind: "number", cell: ({ size }) => count(size) },
    { title: "Error without", kind: "number", cell: (point) => error(point.single_task) },
    { title: "Error with", kind: "number", cell: (point) => error(point.multitask) },
    {
      title: "Gain (95% interval)",
      kind: "number",
      cell: ({ gain }) => interval(gain, (value) => value.toFixed(4)),
    },
    {
      title: "Worth in patients",
      kind: "number",
      cell: ({ worth }) => (worth.estimate === null ? NONE : `${percent(worth.estimate, 0)} more`),
    },
  ];
  return card(
    "What the later columns are worth",
    h("p.lead", conclusion.text),
    h("div.plots", await Promise.all(Object.entries(PLOTS).map(plot))),
    table("Error by training size", columns, sizes),
    h(
      "p.hint",
      `Means of ${trials} trials, with their standard errors. The plots call the later columns extra tasks.`,
    ),
  );
}

async function evaluate(job) {
  const ref = job.request.model;
  const columns = [
    { title: "Beside", cell: ({ title }) => title },
    { title: "Its AUROC", kind: "number", cell: ({ auroc }) => interval(auroc) },
    { title: "Difference", kind: "number", cell: (rival) => interval(rival.auroc_difference) },
    { title: `${ref} is`, cell: ({ verdict }) => VERDICTS[verdict] },
  ];
  async function recalibrate() {
    const { about } = await get(path`/v1/models/${ref}/schema`);
    const unedited = JSON.stringify(about);
    async function work() {
      const go = goUnlessLeft();
      // Send `about` only if it was edited, so that the service can refuse a changed outcome.
      const words = JSON.stringify(about) === unedited ? null : about;
      const request = { evaluation: job.id, about: words };
      const made = await post(path`/v1/models/${ref}/recalibrate`, request);
      go(path`#/models/${reference(made)}/versions`);
    }
    ask(
      { title: `Recalibrate ${ref}?`, action: "Recalibrate", work },
      h(
        "p",
        "This makes a new version, whose probabilities and bands fit these rows. Patients keep their order, and nothing goes live until you promote it.",
      ),
      aboutFields(about),
    );
  }
  const { comparisons } = await (await readFile(job, "report.json")).json();
  return [
    comparisons.length > 0 && card("On the same rows", table("Comparisons", columns, comparisons)),
    reportFrame(
      await (await readFile(job, "report.html")).text(),
      ref,
      actionButton("Recalibrate on these rows", recalibrate),
    ),
  ];
}
