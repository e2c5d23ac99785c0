// The list that a model gives when it classifies and does not rank.

import { badge } from "../ui/content.js";
import { h } from "../ui/dom.js";
import { counted, percent } from "../ui/format.js";
import { pagedTable } from "../ui/tables.js";
import { caseName, warningList } from "./cases.js";

const COLUMNS = [
  { title: "Case", kind: "name", cell: caseName },
  { title: "Likeliest class", cell: ({ label }) => label ?? badge("undetermined") },
  { title: "Probability", kind: "number", cell: ({ probability }) => percent(probability) },
  { title: "Warnings", cell: warningList },
];

export function classList({ cases }, tools) {
  return [
    h("div.spread", h("h2", { tabindex: -1 }, counted(cases.length, "case")), h("div.row", tools)),
    pagedTable("Classified cases", COLUMNS, cases),
  ];
}
