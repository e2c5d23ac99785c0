// The triage board, for an unattended wall screen.

import { BANDS, caseName, reasonChips, warningList } from "../scoring/cases.js";
import { badge } from "../ui/content.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { clock, count, meaning, moment, NONE, percent, reference } from "../ui/format.js";
import { sideways, table, tableRow } from "../ui/tables.js";
import { fileExport, keptHandle, servedExport } from "./exports.js";
import { Poller } from "./polling.js";

const MOST_ROWS = 100;
const MOST_NAMES = 30;
const URGENT = ["undetermined", "high"];

export async function wallPage({ query, signal }) {
  const handle = !query.export && query.file && (await keptHandle(query.file));
  if (!query.model || !(query.export || handle))
    throw new Error("This board has no model or no export. Set it up under Triage board.");
  const source = handle ? fileExport(handle) : servedExport(query.export);
  const positive = (text, usual) => (Number(text) > 0 ? Number(text) : usual);
  const poller = new Poller(source, {
    model: query.model,
    idColumn: query.id,
    every: 1000 * positive(query.every, 30),
    oldest: 60_000 * positive(query.oldest, 10),
  });

  const [subtitle, tallies, time, origin, overflow] = [
    h("p"),
    h("div.row"),
    h("div.wall-clock"),
    h("span"),
    h("strong"),
  ];
  const [alarm, list] = [
    h("div", { role: "alert" }),
    h("div.wall-list", h("p.wall-empty", "Reading the export…")),
  ];
  const urgent = h("div.wall-urgent");
  const page = h(
    "main.wall",
    h("div.wall-head", h("div", h("h1", query.title || "Waiting room"), subtitle), tallies, time),
    alarm,
    list,
    urgent,
    h("div.wall-foot", overflow, origin, h("a", { href: "#/board" }, "Set up")),
  );
  let [shown, said] = [null, null];

  function tick() {
    const { scored, staleness, error } = poller;
    fill(time, clock(Date.now()));
    if (scored !== shown) {
      shown = scored;
      fill(subtitle, meaning(scored));
      fill(
        tallies,
        BANDS.map((band) =>
          badge(band, `${count(scored.cases.filter((item) => item.band === band).length)} ${band}`),
        ),
      );
      fill(
        origin,
        `${source.name}, written at ${clock(poller.writtenAt)} · ${reference(scored.model)} · Not a certified medical device`,
      );
      fill(
        list,
        scored.cases.length ? patients(scored) : h("p.wall-empty", "Nobody is in the export."),
      );
      list.style.setProperty("--rows", scored.cases.length);
    }
    if (staleness !== said) {
      said = staleness;
      page.classList.toggle("stale", Boolean(staleness));
      fill(alarm, staleness && staleBanner(staleness, scored, error?.allow));
      if (!scored) fill(list);
    }
    const unseen = outOfSight(list, scored?.cases ?? []);
    fill(overflow, headcount(unseen));
    fill(urgent, rollCall(unseen));
  }

  const timer = setInterval(tick, 250);
  signal.addEventListener("abort", () => clearInterval(timer));
  poller.run(signal);
  return page;
}

function patients({ cases, audit }) {
  const columns = [
    { title: "Rank", kind: "number fitted", cell: ({ rank }) => rank ?? NONE },
    { title: "Patient", kind: "name nowrap", cell: caseName },
    { title: "Band", cell: ({ band }) => badge(band) },
    { title: "Risk", kind: "number", cell: ({ probability }) => percent(probability) },
    {
      title: "Why",
      cell: (item) => [
        item.rank === null && h("strong", "Assess in person"),
        reasonChips(item, 2),
        warningList(item).slice(0, 1),
      ],
    },
    {
      title: "Scored at",
      kind: "number",
      cell: () => h("time", { datetime: audit.at }, clock(audit.at)),
    },
  ];
  function row(_, item) {
    const element = tableRow(columns, item);
    element.classList.add(`is-${item.band}`);
    return element;
  }
  return sideways(table("Patients by risk", columns, cases.slice(0, MOST_ROWS), row));
}

function staleBanner(reason, scored, allow) {
  const since = scored
    ? `This list is from ${moment(scored.audit.at)}. Do not rely on it.`
    : "There is no list to show.";
  return h(
    "div.wall-alarm",
    h("strong", "STALE"),
    h("span", reason, " ", since),
    allow && button("Allow", allow),
  );
}

/** The cases whose rows are not wholly on the screen. */
function outOfSight(list, cases) {
  const { top, bottom } = list.getBoundingClientRect();
  const rows = list.querySelectorAll("tbody tr");
  return cases.filter((_, k) => {
    const row = rows[k]?.getBoundingClientRect();
    return !row || row.top < top || row.bottom > bottom + 1;
  });
}

function byBand(cases) {
  return BANDS.map((band) => [cases.filter((item) => item.band === band), band]).filter(
    ([some]) => some.length,
  );
}

/** Says how many cases do not fit, since nobody scrolls a wall screen. */
function headcount(cases) {
  const parts = byBand(cases).map(([some, band]) => `${some.length} ${band}`);
  return cases.length > 0 && `${count(cases.length)} more below: ${parts.join(", ")}`;
}

/** Names the urgent cases among those that do not fit. */
function rollCall(cases) {
  const names = (some) =>
    some.slice(0, MOST_NAMES).map(caseName).join(", ") +
    (some.length > MOST_NAMES ? ` and ${count(some.length - MOST_NAMES)} more` : "");
  return byBand(cases)
    .filter(([, band]) => URGENT.includes(band))
    .map(([some, band]) =>
      h("p", h("strong", `${count(some.length)} ${band} off the screen: `), names(some)),
    );
}
