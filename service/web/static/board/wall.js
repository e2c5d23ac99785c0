// The triage board, for an unattended wall screen.

import { BANDS, caseName, labelsOf, notesOf } from "../scoring/cases.js";
import { repeatedWords } from "../scoring/remarks.js";
import { SILENT } from "../scoring/trial.js";
import { badge } from "../ui/content.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { clock, count, counted, meaning, moment, reference } from "../ui/format.js";
import { withoutAdvice } from "../ui/wording.js";
import { sourcesOf } from "./exports.js";
import { URGENT, wallList } from "./list.js";
import { Poller } from "./polling.js";
import { Trends } from "./trend.js";

const MOST_NAMES = 30;

export async function wallPage({ query, signal }) {
  const sources = await sourcesOf(query);
  const positive = (text, usual) => (Number(text) > 0 ? Number(text) : usual);
  const trends = positive(query.trend, null) && new Trends(60_000 * query.trend);
  const poller = new Poller(sources, {
    model: query.model,
    // `id` is only shown. It is often a bed, under which no decision may be recorded.
    query: { name_column: query.id, id_column: query.patient },
    every: 1000 * positive(query.every, 30),
    oldest: 60_000 * positive(query.oldest, 10),
    onlist: (scored) => trends?.add(scored),
  });

  const [subtitle, tallies, time] = [h("p"), h("div.row"), h("div.wall-clock")];
  const [alarm, list, urgent] = [h("div", { role: "alert" }), wallList(), h("div.wall-urgent")];
  const [remarks, origin, overflow] = [h("div.wall-remarks"), h("span"), h("strong")];
  const page = h(
    "main.wall",
    h("div.wall-head", h("div", h("h1", query.title || "Waiting room"), subtitle), tallies, time),
    alarm,
    list.element,
    urgent,
    remarks,
    h("div.wall-foot", overflow, h("span", origin, " · ", h("a", { href: "#/board" }, "Set up"))),
  );
  let drawn = [];
  let said = null;

  function draw({ scored, schema, isSilent, staleness, writtenAt }) {
    fill(subtitle, scored && meaning(scored));
    fill(tallies, scored && BANDS.map((band) => tally(band, scored, schema)));
    fill(remarks, scored && remarksOn(scored, schema, trends).map((text) => h("p", text)));
    const facts = [
      writtenAt && `${sources.map(({ name }) => name).join(", ")}, written at ${clock(writtenAt)}`,
      scored && `${reference(scored.model)} at ${clock(scored.audit.at)}`,
      scored && trends && `Trends since ${clock(trends.since)}`,
      "Not a certified medical device",
    ];
    fill(origin, facts.filter(Boolean).join(" · "));
    if (scored?.cases.length) list.show(scored, schema, trends);
    else if (scored) list.say("Nobody is in the export.");
    else if (isSilent) list.say(`${query.model} is in a silent trial. ${SILENT}`);
    else list.say(!staleness && "Reading the export…");
  }

  function tick() {
    const { scored, writtenAt, staleness, error } = poller;
    const { scrollTop } = list.element;
    fill(time, clock(Date.now()));
    if (staleness !== said) {
      said = staleness;
      page.classList.toggle("stale", Boolean(staleness));
      fill(alarm, staleness && staleBanner(staleness, scored, error?.allow));
    }
    const state = [scored, writtenAt, staleness, page.clientWidth, page.clientHeight];
    const hasChanged = state.some((part, k) => part !== drawn[k]);
    if (hasChanged) {
      drawn = state;
      draw(poller);
      // If everybody fits, these two need no room.
      fill(overflow);
      fill(urgent);
      list.fit();
    }
    // Naming those out of sight takes room, which can put more out of sight.
    for (let pass = 0; pass < (hasChanged ? 3 : 1); pass++) {
      if (hasChanged) list.element.scrollTop = scrollTop;
      const { above, below } = list.outOfSight();
      const counts = [headcount(above, "above"), headcount(below, "below")];
      fill(overflow, counts.filter(Boolean).join(" · ") || null);
      fill(urgent, rollCall([...above, ...below]));
    }
  }

  const timer = setInterval(tick, 250);
  signal.addEventListener("abort", () => clearInterval(timer));
  addEventListener("resize", tick, { signal });
  poller.run(signal);
  return page;
}

function tally(band, { cases }, schema) {
  if (band === "low" && schema && !schema.has_low_band)
    return badge("idle", "This model calls nobody low");
  return badge(band, `${count(cases.filter((item) => item.band === band).length)} ${band}`);
}

function remarksOn(scored, schema, trends) {
  const unknown = scored.cases.filter(({ id }) => id === null);
  const losses = [
    unknown.some(({ name }) => name == null) && "shown by row",
    trends && "given no trend",
  ].filter(Boolean);
  const column = schema?.id_column ? ` in a column “${schema.id_column}”` : "";
  return [
    unknown.length > 0 &&
      losses.length > 0 &&
      `${counted(unknown.length, "patient")} with no id${column}: ${losses.join(", and ")}. See “Id column” under Set up.`,
    repeatedWords(scored),
    ...notesOf(scored).map((note) => withoutAdvice(note, { labels: labelsOf(schema) })),
  ].filter(Boolean);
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

function byBand(cases) {
  return BANDS.map((band) => [cases.filter((item) => item.band === band), band]).filter(
    ([some]) => some.length,
  );
}

/** Says how many cases do not fit, since nobody scrolls a wall screen. */
function headcount(cases, where) {
  const parts = byBand(cases).map(([some, band]) => `${some.length} ${band}`);
  return cases.length > 0 && `${count(cases.length)} more ${where}: ${parts.join(", ")}`;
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
