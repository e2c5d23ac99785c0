// The board's list. It is sized to show everybody, and keeps its scroll and focus when it is redrawn.

import {
  caseName,
  horizonWords,
  labelsOf,
  reasonChips,
  riskTitle,
  SIGNS,
  warningText,
} from "../scoring/cases.js";
import { badge } from "../ui/content.js";
import { fill, h } from "../ui/dom.js";
import { clock, NONE, percent } from "../ui/format.js";
import { tableRow } from "../ui/tables.js";
import { withoutAdvice } from "../ui/wording.js";

const LABEL = "Patients by risk";
const MOST_ROWS = 100;
const SCALES = [1.5, 1.35, 1.2, 1.1, 1, 0.93, 0.86]; // of the board's own type size

export const URGENT = ["undetermined", "high"];

const keyOf = (item) => JSON.stringify([item.id, caseName(item)]);

export function wallList() {
  const element = h("div.wall-list", { role: "group", "aria-label": LABEL, tabindex: 0 });
  let cases = [];
  let opened = new Set(); // the rows whose reasons somebody has asked for

  function say(text) {
    cases = [];
    fill(element, text && h("p.wall-empty", text));
  }

  function row(columns, item) {
    const [made, key] = [tableRow(columns, item), keyOf(item)];
    const opener = made.querySelector("button");
    const mark = () => opener.setAttribute("aria-expanded", opened.has(key));
    made.classList.add(`is-${item.band}`);
    made.classList.toggle("calm", !URGENT.includes(item.band) && !item.warnings.length);
    opener.dataset.key = key;
    opener.addEventListener("click", () => {
      if (!opened.delete(key)) opened.add(key);
      mark();
    });
    mark();
    return made;
  }

  function show(scored, schema, trends) {
    const [{ scrollTop }, { activeElement: active }] = [element, document];
    const focused = element.contains(active) && active.dataset.key;
    cases = scored.cases;
    opened = new Set(cases.map(keyOf).filter((key) => opened.has(key)));
    const columns = columnsOf(scored, labelsOf(schema), trends);
    const heading = ({ title, kind }) => h("th", { scope: "col", class: kind }, title);
    const rows = cases.slice(0, MOST_ROWS).map((item) => row(columns, item));
    fill(
      element,
      h(
        "table",
        { "aria-label": LABEL, class: trends && "trended" },
        h("thead", h("tr", columns.map(heading))),
        h("tbody", rows),
      ),
    );
    if (focused) {
      const same = [...element.querySelectorAll("button")].find(
        ({ dataset }) => dataset.key === focused,
      );
      (same ?? element).focus({ preventScroll: true });
    }
    element.scrollTop = scrollTop;
  }

  /** The largest type in which all fit; failing that, with reasons only where they are pressing. */
  function fit() {
    const fitsAt = (scale) => {
      element.style.fontSize = `${scale}em`;
      return (
        element.scrollHeight <= element.clientHeight && element.scrollWidth <= element.clientWidth
      );
    };
    // Rows that somebody has opened may scroll. They must not resize the rest.
    element.classList.add("measuring");
    for (const isBrief of [false, true]) {
      element.classList.toggle("brief", isBrief);
      if (SCALES.some(fitsAt)) break;
    }
    element.classList.remove("measuring");
  }

  /** The cases whose rows are not wholly on the screen. */
  function outOfSight() {
    const { top, bottom } = element.getBoundingClientRect();
    const rows = [...element.querySelectorAll("tbody tr")].map((own) =>
      own.getBoundingClientRect(),
    );
    return {
      above: cases.filter((_, k) => rows[k]?.top < top - 1),
      below: cases.filter((_, k) => !rows[k] || rows[k].bottom > bottom + 1),
    };
  }

  return { element, say, show, fit, outOfSight };
}

function columnsOf(scored, labels, trends) {
  const { audit, horizon_unit: unit } = scored;
  const later = ({ horizons, rank }) =>
    (rank === null ? [] : (horizons ?? []))
      .slice(1)
      .map((horizon) =>
        h(
          "span.reason.later",
          `By ${horizonWords(horizon, unit)} `,
          h("strong", percent(horizon.probability)),
        ),
      );
  function why(item) {
    const chips = reasonChips(item, 2, labels);
    chips.prepend(...later(item), ...(item.rank === null ? [h("strong", "Assess in person")] : []));
    const [warning] = item.warnings;
    return [chips, warning && h("div.warning", warningText(warning, labels, withoutAdvice))];
  }
  return [
    { title: "Rank", kind: "number fitted", cell: ({ rank }) => rank ?? NONE },
    {
      title: "Patient",
      kind: "name",
      cell: (item) => h("button.opener", { type: "button" }, caseName(item)),
    },
    { title: "Band", cell: ({ band }) => badge(band) },
    { title: riskTitle(scored), kind: "number", cell: ({ probability }) => percent(probability) },
    trends && { title: "Trend", kind: "trend", cell: (item) => trendCell(trends.of(item)) },
    { title: `Why (${SIGNS})`, kind: "reasons", cell: why },
    {
      title: "Scored at",
      kind: "number when",
      cell: () => h("time", { datetime: audit.at }, clock(audit.at)),
    },
  ].filter(Boolean);
}

function trendCell(trend) {
  if (!trend) return NONE;
  if (!trend.from) return h("span.reason.level", "Level");
  const { way, from } = trend;
  return h(
    `span.reason.${way}`,
    h("strong", way === "rising" ? "Rising" : "Falling"),
    h("span.from", ` from ${percent(from.risk)} at ${clock(from.at).slice(0, 5)}`),
  );
}
