// A model's map of its training rows, with new cases placed on it.

import { get, path } from "../app/api.js";
import { loadBokeh } from "../charts/bokeh.js";
import { colouring, swatch } from "../charts/colouring.js";
import { Scatter } from "../charts/scatter.js";
import { caseName, labelsOf, readingNotes, scoreCases, warningList } from "../scoring/cases.js";
import { patientsForm } from "../scoring/patients.js";
import { card } from "../ui/content.js";
import { button, field, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count, NONE, percent } from "../ui/format.js";
import { pagedTable } from "../ui/tables.js";
import { fared, groupName, groupsCard } from "./groups.js";

const LISTED_CLASSES = 200;
// A risk model's points have these columns in place of labels.
const RISK_TITLES = new Map([
  ["probability", "Risk"],
  ["outcome", "Outcome"],
]);

export async function mapTab({ version, ref, signal }) {
  const [map, schema, report] = await Promise.all([
    get(path`/v1/models/${ref}/map`),
    get(path`/v1/models/${ref}/schema`),
    version.kind === "ldr" && get(path`/v1/models/${ref}/report`),
    loadBokeh(),
  ]);
  const titles = version.kind === "risk" ? RISK_TITLES : new Map();
  const hasGroups = report.groups?.items.length > 0;
  if (hasGroups) titles.set(Object.keys(map.columns).at(-1), "Groups that were found");
  let neighbours = Boolean(report.groups);
  const columns = new Map(
    Object.entries(map.columns).map(([name, values]) => [
      titles.get(name) ?? name,
      colouring(values),
    ]),
  );
  const describe = (point) =>
    [...columns].map(([title, { classes, codes }]) => `${title}: ${classes[codes[point]].name}`);
  const scatter = new Scatter(map.x, map.y, describe, signal);
  const legend = h("div.legend", { role: "group", "aria-label": "Classes" });
  const choice = select([...columns.keys()], null, { onchange: recolour });
  const placed = h("div.stack");

  function recolour() {
    const chosen = columns.get(choice.value);
    scatter.colour(
      chosen,
      `Map of ${count(map.x.length)} training rows, coloured by ${choice.value}`,
    );
    const more = chosen.classes.length - LISTED_CLASSES;
    fill(
      legend,
      chosen.classes.slice(0, LISTED_CLASSES).map((item, code) => legendEntry(item, code, scatter)),
      more > 0 && h("p.hint", `and ${count(more)} rarer classes`),
    );
  }

  const embed = (request) =>
    scoreCases(ref, "embed", { ...request, query: { ...request.query, neighbours } });

  async function place(request) {
    const found = await embed(request).catch((error) => {
      if (error.code !== "no_neighbours") throw error;
      neighbours = false; // It was trained on too few patients to hide each among others.
      return embed(request);
    });
    return () => {
      scatter.place(
        found.cases
          .filter((item) => item.map)
          .map((item) => ({ name: caseName(item), at: item.map })),
      );
      fill(
        placed,
        readingNotes(found, labelsOf(schema)),
        placedTable(found.cases, hasGroups, labelsOf(schema)),
      );
      scatter.element.scrollIntoView({ block: "nearest" });
    };
  }

  function clear() {
    scatter.place([]);
    fill(placed);
  }

  recolour();
  const zoom = h(
    "div.row",
    button("Zoom in", () => scatter.zoom(1.5)),
    button("Zoom out", () => scatter.zoom(1 / 1.5)),
    button("Reset", () => scatter.reset()),
  );
  return [
    h(
      "div.beside",
      scatter.element,
      h(
        "div.card.stack",
        field("Colour by", choice),
        legend,
        zoom,
        h(
          "p.hint",
          "Choose a class to single it out. Drag or use the arrow keys to move; + and − or Ctrl with the wheel zoom. Only distances mean anything: the axes do not.",
        ),
      ),
    ),
    placed,
    report.groups && groupsCard(report),
    card(
      "Place new cases on the map",
      patientsForm(schema, { action: "Place on the map", noun: "case", work: place, clear }),
    ),
  ];
}

function legendEntry(item, code, scatter) {
  const onclick = () => entry.setAttribute("aria-pressed", scatter.toggle(code));
  const entry = h(
    "button",
    { type: "button", "aria-pressed": "false", onclick },
    swatch(item),
    h("span", item.name),
    h("span.hint", count(item.count)),
  );
  return entry;
}

function placedTable(cases, hasGroups, inputLabels) {
  const labels = Object.keys(cases.find((item) => item.labels)?.labels ?? {});
  const likeliest = (found) =>
    found ? `${found.value} (${percent(found.probability, 0)})` : "Undetermined";
  return pagedTable(
    "New cases",
    [
      { title: "Case", kind: "name", cell: caseName },
      ...labels.map((label) => ({
        title: `Likeliest ${label}`,
        cell: (item) => likeliest(item.labels?.[label]),
      })),
      hasGroups && {
        title: "Group",
        kind: "nowrap",
        cell: ({ group }) => (group ? groupName(group) : "None"),
      },
      cases.some(({ neighbours }) => neighbours) && {
        title: "How the nearest past patients fared",
        cell: ({ neighbours }) => (neighbours ? fared(neighbours.labels) : "Too little is known"),
      },
      {
        title: "On the map",
        cell: ({ map }) => map?.map((value) => value.toFixed(2)).join(", ") ?? "Not placed",
      },
      {
        title: "Warnings",
        cell: (item) => (item.warnings.length ? warningList(item, inputLabels) : NONE),
      },
    ].filter(Boolean),
    cases,
  );
}
