// The ranked list, in the service's order: undetermined cases, then high, moderate and low ones.

import { contributionBars } from "../charts/bars.js";
import { badge, empty, meter, notice } from "../ui/content.js";
import { button, input } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count, counted, NONE, percent } from "../ui/format.js";
import { pagedTable, tableRow } from "../ui/tables.js";
import {
  BANDS,
  caseName,
  labelsOf,
  reasonChips,
  repeatedIds,
  riskTitle,
  SIGNS,
  warningText,
} from "./cases.js";
import { downloadCases } from "./download.js";
import { noLowWords } from "./remarks.js";

// The warnings that a slip of the hand can cause.
const MENDABLE = new Set([
  "invalid_value",
  "no_decision",
  "outside_training",
  "unreadable_line",
  "unseen_category",
]);

/** `mend(item, column)` leads back to a cell. */
export function rankedList(scored, schema, { tools, mend }) {
  const [{ cases }, labels] = [scored, labelsOf(schema)];
  const repeated = repeatedIds(cases);
  let shown = cases;
  const download = button(null, () => downloadCases(scored, shown, labels));
  const body = h("div");
  const bands = new Set();
  const search = input({
    type: "search",
    placeholder: "Find a patient",
    "aria-label": "Find a patient",
    oninput: draw,
  });
  const warningLine = (item) => (warning) =>
    h(
      "div.warning",
      warningText(warning, labels),
      MENDABLE.has(warning.code) &&
        button("Correct", () => mend(item, warning.column), {
          look: "quiet",
          label: `Correct ${labels.get(warning.column) ?? "the row"} of ${caseName(item)}`,
        }),
    );
  const columns = [
    {
      title: "Rank",
      kind: "number fitted",
      cell: ({ rank }) => (rank === null ? NONE : count(rank)),
    },
    {
      title: "Patient",
      kind: "name",
      cell: (item) =>
        h("button.opener", { type: "button", "aria-expanded": "false" }, caseName(item)),
    },
    { title: "Band", cell: ({ band }) => badge(band) },
    {
      title: riskTitle(scored),
      kind: "nowrap",
      cell: ({ probability }) =>
        probability === null ? NONE : [h("span.risk", percent(probability)), meter(probability)],
    },
    ...(cases[0]?.horizons ?? []).slice(1).map((_, place) => ({
      title: riskTitle(scored, place + 1),
      kind: "number",
      cell: ({ probability, horizons }) =>
        probability === null ? NONE : percent(horizons[place + 1].probability),
    })),
    {
      title: "Main reasons and warnings",
      kind: "why",
      cell: (item) => [
        reasonChips(item, 3, labels),
        item.warnings.map(warningLine(item)),
        repeated.has(String(item.id)) &&
          h("div.warning", `Another row has the same id. This is row ${item.index + 1}.`),
        item.rank === null && h("div.hint", "Assess this patient in person."),
      ],
    },
    { title: "Missing", kind: "number", cell: ({ missing }) => missing.length || null },
  ];

  function row(_, item) {
    const main = tableRow(columns, item);
    const opener = main.querySelector(".opener");
    const detail = h("tr.detail", { hidden: true });
    function toggle() {
      detail.hidden = !detail.hidden;
      opener.setAttribute("aria-expanded", !detail.hidden);
      fill(detail, h("td", { colspan: columns.length }, details(item, labels, cases.length > 1)));
    }
    main.classList.add(`is-${item.band}`);
    opener.addEventListener("click", toggle);
    if (cases.length === 1) toggle();
    return [main, detail];
  }

  function draw() {
    const sought = search.value.trim().toLowerCase();
    const isSought = (item) =>
      [caseName(item), String(item.id ?? "")].some((text) => text.toLowerCase().includes(sought));
    shown = cases.filter((item) => (!bands.size || bands.has(item.band)) && isSought(item));
    const part = ` (${count(shown.length)} of ${count(cases.length)})`;
    fill(download, "Download CSV", shown.length < cases.length && part).disabled = !shown.length;
    fill(
      body,
      shown.length
        ? pagedTable("Ranked patients", columns, shown, row)
        : empty(cases.length ? "No patient matches" : "There are no rows under the header"),
    );
  }

  function bandFilter(band) {
    function onclick() {
      if (!bands.delete(band)) bands.add(band);
      control.setAttribute("aria-pressed", bands.has(band));
      draw();
    }
    const total = cases.filter((item) => item.band === band).length;
    const control = h(
      `button.tally.is-${band}`,
      { type: "button", "aria-pressed": "false", onclick },
      h("strong", count(total)),
      " ",
      badge(band),
    );
    return control;
  }

  draw();
  const [several, noLow] = [cases.length > 1, noLowWords(scored, schema)];
  return [
    h(
      "div.spread",
      h("h2", { tabindex: -1 }, counted(cases.length, "patient")),
      h("div.row", several && search, tools, download),
    ),
    several &&
      h(
        "div.tallies",
        { role: "group", "aria-label": "Show only these bands" },
        BANDS.map(bandFilter),
      ),
    noLow && notice("info", noLow),
    body,
    cases.some(({ explanation }) => explanation) && h("p.hint", `Among the reasons, ${SIGNS}.`),
  ];
}

function details({ explanation, percentile, missing, rank, index }, labels, several) {
  const trusted = rank !== null;
  return h(
    "div.halves",
    trusted &&
      explanation &&
      h(
        "div",
        contributionBars(explanation),
        h("p.hint", "What moves the score from a typical patient’s. These are not causes."),
      ),
    h(
      "div.stack.tight",
      trusted &&
        h("p", `Scores higher than ${percent(percentile / 100, 0)} of the patients in training.`),
      h(
        "p",
        missing.length
          ? `Not recorded: ${missing.map((name) => labels.get(name)).join(", ")}.`
          : "Every input was recorded.",
      ),
      several && h("p.hint", `Row ${index + 1} of those given.`),
    ),
  );
}
