// Live performance as tables: a version beside its promise, and a shadow beside the live version.

import { intervalPlot } from "../charts/interval.js";
import { badge, notice, said, tiles } from "../ui/content.js";
import { h } from "../ui/dom.js";
import { count, counted, interval, NONE, percent } from "../ui/format.js";
import { table } from "../ui/tables.js";

const MONTH = new Intl.DateTimeFormat("en-GB", { month: "long", year: "numeric", timeZone: "UTC" });
const PROMISES = { kept: "stable", unclear: "idle", broken: "failed" };

const ratio = (found) => interval(found, (value) => value.toFixed(2));
const notes = (texts) => texts.map((text) => notice("info", said(text)));

function events(found) {
  if (!found?.event_rate) return NONE;
  return `${count(found.events)} of ${count(found.rows)} (${percent(found.event_rate.estimate)})`;
}

function line(title, { patients, cases, auroc, observed_expected, alert_rate, low_band: low }) {
  return {
    title,
    patients,
    cases,
    auroc,
    ratio: observed_expected,
    high: alert_rate?.estimate,
    low: [events(low), low?.promise && [" ", badge(PROMISES[low.promise], low.promise)]],
  };
}

function lines({ promised, months, subgroups, ...whole }) {
  const rate = promised.low_risk_rate;
  const month = (item) => [
    MONTH.format(new Date(`${item.month}-01T00:00Z`)),
    !item.matured && h("div.hint", "Awaits outcomes"),
  ];
  const level = (label, item) =>
    line(`${label}: ${item.value}`, {
      ...item,
      cases: item.rows,
      auroc: item.performance?.auroc,
      observed_expected: item.performance?.calibration?.observed_expected,
    });
  return [
    {
      title: "Promised by validation",
      auroc: promised.auroc,
      ratio: promised.observed_expected,
      high: promised.alert_rate,
      low: rate ? `at most ${percent(rate)}` : NONE,
    },
    line("In all", whole),
    ...months.toReversed().map((item) => line(month(item), item)),
    ...subgroups.flatMap(({ label, levels }) => levels.map((item) => level(label, item))),
  ];
}

export function versionFigures(name, found) {
  const rows = lines(found);
  const areas = rows.map(({ auroc }) => auroc).filter(Boolean);
  const number = (value) => (value == null ? NONE : count(value));
  const columns = [
    { title: "Patients", kind: "name", cell: ({ title }) => title },
    { title: "Scored", kind: "number", cell: ({ patients }) => number(patients) },
    { title: "With outcome", kind: "number", cell: ({ cases }) => number(cases) },
    {
      title: "AUROC",
      kind: "nowrap",
      cell: ({ auroc }) => [h("div", interval(auroc)), auroc && intervalPlot(auroc, areas)],
    },
    { title: "Observed/expected", kind: "number", cell: (item) => ratio(item.ratio) },
    { title: "Called high", kind: "number", cell: ({ high }) => percent(high) },
    { title: "Events among low", kind: "nowrap", cell: ({ low }) => low },
  ];
  const ref = `${name}@${found.version}`;
  const unseen = found.unseen ? `, ${count(found.unseen)} of them unseen by any ward` : "";
  return [
    h("h2", `${ref} on ${counted(found.patients, "patient")}${unseen}`),
    table(`Performance of ${ref}`, columns, rows),
    notes(found.notes),
  ];
}

export function shadowFigures(name, found) {
  const [ref, live] = [found.version, found.live].map((number) => `${name}@${number}`);
  const difference = (title, figure, digits, better) => {
    const signed = (value) => (value > 0 ? "+" : "") + value.toFixed(digits);
    const range = figure && `${signed(figure.low)} to ${signed(figure.high)}. ${better} is better`;
    return figure && [title, signed(figure.estimate), range];
  };
  const columns = [
    { title: "Live band", cell: (move) => badge(move.live) },
    { title: "Shadow’s band", cell: (move) => badge(move.shadow) },
    { title: "Patients", kind: "number", cell: ({ patients }) => count(patients) },
    { title: "Had the event", kind: "number", cell: events },
  ];
  const { ranking } = found;
  return [
    h("h2", `The shadow ${ref} beside ${live}`),
    ranking && notice(ranking.verdict === "worse" ? "caution" : "info", said(ranking.statement)),
    tiles([
      ["Scored by both", count(found.patients), `${count(found.judged)} judged`],
      ["Would change band", count(found.changed_band)],
      difference("AUROC difference", ranking?.auroc_difference, 3, "Higher"),
      difference("Brier difference", found.brier_difference, 4, "Lower"),
    ]),
    found.bands.length > 0 && table(`Bands of ${ref} and ${live}`, columns, found.bands),
    notes(found.notes),
  ];
}

/** How a shadow did, for whoever is about to make it live. */
export function evidence({ model, versions, shadows }, { version }, live) {
  const own = versions.find((item) => item.version === version);
  const beside = shadows.find((item) => item.version === version && item.live === live?.version);
  if (!own && !beside) return notice("caution", "It has not scored any real patient yet.");
  return [beside && shadowFigures(model, beside), own && versionFigures(model, own)];
}
