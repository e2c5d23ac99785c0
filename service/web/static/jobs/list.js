import { getAll, path } from "../app/api.js";
import { datasetName, howRead } from "../data/describe.js";
import { badge, empty, pageHead } from "../ui/content.js";
import { linkButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { moment, percent } from "../ui/format.js";
import { listTable } from "../ui/tables.js";
import { follow, isUnfinished, jobTitle, timeTaken } from "./progress.js";

export async function jobsPage({ signal }) {
  const datasets = new Map((await getAll("/v1/datasets")).map((own) => [own.id, own]));
  const data = (dataset) =>
    dataset ? [datasetName(dataset), h("p.hint", howRead(dataset).join("; "))] : "Deleted";
  const columns = [
    {
      title: "Job",
      kind: "name",
      cell: (job) => h("a", { href: path`#/jobs/${job.id}` }, jobTitle(job)),
    },
    { title: "Data set", cell: (job) => data(datasets.get(job.dataset)) },
    { title: "State", cell: (job) => liveState(job, signal) },
    { title: "Submitted", kind: "nowrap", cell: (job) => moment(job.created_at) },
    { title: "By", cell: (job) => job.created_by },
    { title: "Took", kind: "number", cell: (job) => job.finished_at && timeTaken(job) },
  ];
  const none = empty(
    "No jobs yet",
    "Upload past patients and mark their columns to start one.",
    linkButton("Go to the data", "#/data", "primary"),
  );
  return h(
    "div.stack",
    pageHead(
      "Jobs",
      "Training, studies, evaluations and scoring, the newest first. Each starts from a data set.",
    ),
    (await listTable("Jobs", columns, "/v1/jobs")) ?? none,
  );
}

function liveState(job, signal) {
  const cell = h("span");
  const show = ({ state, progress }) =>
    cell.replaceChildren(badge(state), state === "running" ? ` ${percent(progress, 0)}` : "");
  show(job);
  if (isUnfinished(job))
    follow(job, { signal, every: job.state === "running" ? 1000 : 5000, show });
  return cell;
}
