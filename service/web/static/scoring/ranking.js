// The ranked list, in the service's order: undetermined cases, then high ones, then by rank.

import { contributionBars } from "../charts/bars.js";
import { badge, empty, meter, notice } from "../ui/content.js";
import { input } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count, counted, NONE, percent } from "../ui/format.js";
import { pagedTable, tableRow } from "../ui/tables.js";
import { BANDS, caseName, reasonChips, warningList } from "./cases.js";

export function rankedList({ cases, horizon_unit: unit }, schema, tools) {
  const labels = new Map(schema.inputs.map(({ name, label }) => [name, label]));
  const body = h("div");
  const bands = new Set();
  const search = input({
    type: "search",
    placeholder: "Find a patient",
    "aria-label": "Find a patient",
    oninput: draw,
  });
  const riskBy = ({ at }) => `Risk by ${at} ${at === 1 ? unit.slice(0, -1) : unit}`;
  const columns = [
    {
      title: "Rank",
      kind: "number fitted",
      cell: ({ rank }) => (rank === null ? NONE : count(rank)),
    },
    {
      title: "Patient",
      kind: "name nowrap",
      cell: (item) =>
        h("button.opener", { type: "button", "aria-expanded": "false" }, caseName(item)),
    },
    { title: "Band", cell: ({ band }) => badge(band) },
    {
      title: unit && cases.length ? riskBy(cases[0].horizons[0]) : "Risk",
      kind: "nowrap",
      cell: ({ probability }) =>
        probability === null ? NONE : [h("span.risk", percent(probability)), meter(probability)],
    },
    ...(cases[0]?.horizons ?? []).slice(1).map((horizon, place) => ({
      title: riskBy(horizon),
      kind: "number",
      cell: ({ probability, horizons }) =>
        probability === null ? NONE : percent(horizons[place + 1].probability),
    })),
    {
      title: "Main reasons and warnings",
      cell: (item) => [
        reasonChips(item, 3),
        warningList(item),
        item.rank === null && h("div.hint", "Assess this patient in person."),
      ],
    },
    { title: "Missing", kind: "number", cell: ({ missing }) => missing.length || NONE },
  ];

  function row(_, item) {
    const main = tableRow(columns, item);
    const opener = main.querySelector(".opener");
    const detail = h("tr.detail", { hidden: true });
    function toggle() {
      detail.hidden = !detail.hidden;
      opener.setAttribute("aria-expanded", !detail.hidden);
      fill(detail, h("td", { colspan: columns.length }, details(item, labels)));
    }
    main.classList.add(`is-${item.band}`);
    opener.addEventListener("click", toggle);
    if (cases.length === 1) toggle();
    return [main, detail];
  }

  function draw() {
    const sought = search.value.trim().toLowerCase();
    const shown = cases.filter(
      (item) =>
        (!bands.size || bands.has(item.band)) && caseName(item).toLowerCase().includes(sought),
    );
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
  const several = cases.length > 1;
  return [
    h(
      "div.spread",
      h("h2", { tabindex: -1 }, counted(cases.length, "patient")),
      h("div.row", several && search, tools),
    ),
    several &&
      h(
        "div.tallies",
        { role: "group", "aria-label": "Show only these bands" },
        BANDS.map(bandFilter),
      ),
    body,
    schema.bands.low_risk_rate === null &&
      notice(
        "info",
        "Nobody is called low, because this version has no accepted event rate for that band.",
      ),
  ];
}

function details({ explanation, percentile, missing, rank, index }, labels) {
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
      h("p.hint", `Row ${index + 1} of those given.`),
    ),
  );
}
