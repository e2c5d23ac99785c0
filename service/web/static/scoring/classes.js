// The list that a model gives when it classifies and does not rank.

import { badge } from "../ui/content.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { counted, percent } from "../ui/format.js";
import { pagedTable } from "../ui/tables.js";
import { caseName, labelsOf, warningList } from "./cases.js";
import { downloadCases } from "./download.js";

export function classList(scored, schema, { tools }) {
  const [{ cases }, labels] = [scored, labelsOf(schema)];
  const columns = [
    { title: "Case", kind: "name", cell: caseName },
    { title: "Likeliest class", cell: ({ label }) => label ?? badge("undetermined") },
    { title: "Probability", kind: "number", cell: ({ probability }) => percent(probability) },
    { title: "Warnings", kind: "why", cell: (item) => warningList(item, labels) },
  ];
  const download = button("Download CSV", () => downloadCases(scored, cases, labels));
  return [
    h(
      "div.spread",
      h("h2", { tabindex: -1 }, counted(cases.length, "case")),
      h("div.row", tools, download),
    ),
    pagedTable("Classified cases", columns, cases),
  ];
}
