// Recently ranked patients beside those of training.

import { get, path } from "../app/api.js";
import { go } from "../app/navigation.js";
import { pairedBars, pairedKey } from "../charts/bars.js";
import { BANDS } from "../scoring/cases.js";
import { badge, card, empty, said, tiles } from "../ui/content.js";
import { select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { capital, count, counted, percent } from "../ui/format.js";
import { pagedTable } from "../ui/tables.js";

const PERIODS = [
  ["1", "Today"],
  ["7", "Last 7 days"],
  ["30", "Last 30 days"],
  ["90", "Last 90 days"],
  ["365", "Last year"],
];
const CHARTS = 8;

const COLUMNS = [
  { title: "Input", kind: "name", cell: ({ label }) => label },
  { title: "Status", cell: ({ status }) => badge(status) },
  { title: "Stability index", kind: "number", cell: ({ psi }) => psi.toFixed(2) },
  {
    title: "Missing in training",
    kind: "number",
    cell: (item) => percent(item.missing_share.training),
  },
  { title: "Missing lately", kind: "number", cell: (item) => percent(item.missing_share.recent) },
  { title: "Finding", kind: "words", cell: ({ message }) => message && said(message) },
];

export async function driftTab({ ref, query: { days = "30" } }) {
  const drift = await get(path`/v1/models/${ref}/drift`, { days });
  const onchange = ({ target }) => go(path`#/models/${ref}/drift?days=${target.value}`);
  const head = h(
    "div.spread",
    h(
      "p.hint",
      `Patients ranked since ${drift.since} (UTC), beside those of training. Each counts once.`,
    ),
    select(PERIODS, days, { name: "period", "aria-label": "Period", onchange }),
  );
  if (drift.status === "too_few_cases") {
    return [
      head,
      empty(
        "Too few patients to tell",
        `This version has ranked ${counted(drift.patients, "patient")} in this period. Drift shows once there are some dozens.`,
      ),
    ];
  }
  const moved = drift.inputs
    .filter(({ status, bins }) => status !== "stable" && bins.length)
    .slice(0, CHARTS);
  const chart = (title, { status, bins, message }) =>
    h(
      "section.card.stack.tight",
      h("div.spread", h("h2", title), badge(status)),
      message && h("p", said(message)),
      pairedBars(title, bins),
    );
  return [
    head,
    tiles([
      ["Overall", badge(drift.status)],
      ["Patients", count(drift.patients)],
      ...BANDS.filter((band) => band in drift.bands).map((band) => [
        capital(band),
        percent(drift.bands[band]),
      ]),
    ]),
    pairedKey(),
    h(
      "div.gallery",
      chart("Predicted risk", drift.score),
      moved.map((item) => chart(item.label, item)),
    ),
    pagedTable("Drift of each input", COLUMNS, drift.inputs),
  ];
}
