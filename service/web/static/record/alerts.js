// Alerts: their page, the count in the menu, and the notices on a model's pages.

import { getAll, path, post } from "../app/api.js";
import { refresh } from "../app/navigation.js";
import { badge, empty, notice, pageHead, said } from "../ui/content.js";
import { fill, h } from "../ui/dom.js";
import { count, moment } from "../ui/format.js";
import { actionButton } from "../ui/forms.js";
import { listTable, table } from "../ui/tables.js";

const EVERY = 60_000;
// Each kind's title, and the model's tab that tells more.
const KINDS = {
  drift: ["Patients have changed", "drift"],
  decay: ["Predictions are off", "performance"],
  low_band: ["Too many events among the low", "performance"],
  quiet: ["No patients are coming in", "record"],
};

const tally = h("span.open-alerts");
let timer = null;

/** The open alerts, whose number also goes to the menu. */
export async function openAlerts() {
  const open = await getAll("/v1/alerts", { state: "open" });
  fill(tally, open.length > 0 && [" ", badge("caution", `${count(open.length)} open`)]);
  return open;
}

/** One element, which goes from each page's menu to the next and keeps itself up to date. */
export function alertTally() {
  if (timer === null) {
    const look = () => document.hidden || openAlerts().catch(() => {}); // The next one tries again.
    timer = setInterval(() => tally.isConnected && look(), EVERY);
    look();
  }
  return tally;
}

function link({ model, version, kind }) {
  const [title, tab] = KINDS[kind];
  return h("a", { href: path`#/models/${model}@${version}/${tab}` }, title);
}

export function alertNotice(alert) {
  return notice(
    "error",
    h("strong", "Alert: ", link(alert), "."),
    ` Version ${alert.version}, since ${moment(alert.raised_at)}. `,
    said(alert.message),
  );
}

export async function alertsPage() {
  const columns = [
    { title: "Alert", kind: "name", cell: link },
    { title: "Model", kind: "nowrap", cell: ({ model, version }) => `${model}@${version}` },
    { title: "Finding", kind: "words", cell: ({ message }) => said(message) },
    { title: "Opened", kind: "nowrap", cell: (alert) => moment(alert.raised_at) },
  ];
  const ended = { title: "Resolved", kind: "nowrap", cell: (alert) => moment(alert.resolved_at) };
  const [open, resolved, recordings] = await Promise.all([
    openAlerts(),
    listTable("Resolved alerts", [...columns, ended], "/v1/alerts", { state: "resolved" }),
    getAll("/v1/recordings"),
  ]);
  const watched = recordings.filter(({ active }) => active).map(({ model }) => model);
  return h(
    "div.stack",
    pageHead(
      "Alerts",
      "Each model whose decisions are recorded is checked every hour. An alert is resolved when its cause has gone.",
      actionButton("Check now", () => post("/v1/alerts/check").then(refresh)),
    ),
    open.length
      ? table("Open alerts", columns, open)
      : empty(
          watched.length ? "No alert is open" : "No model is watched",
          watched.length
            ? `The record is on for ${watched.join(", ")}.`
            : "An admin can turn on a model’s record of decisions, under its Record tab.",
        ),
    resolved && [h("h2", "Resolved"), resolved],
  );
}
