// A version's report: the printable page of a model that ranks, and the figures of a map.

import { get, path, send } from "../app/api.js";
import { card, notice, tiles } from "../ui/content.js";
import { h } from "../ui/dom.js";
import { count, interval, NONE, percent } from "../ui/format.js";
import { table } from "../ui/tables.js";
import { reportFrame } from "./frame.js";

const share = (found) => interval(found, (value) => percent(value));

export async function reportTab({ version, ref }) {
  const report = version.kind !== "risk" && (await get(path`/v1/models/${ref}/report`));
  const ranks = version.actions.includes("rank");
  return [
    report.labels && representation(report),
    report.transfer && transfer(report),
    ranks
      ? reportFrame(await (await send("GET", path`/v1/models/${ref}/report.html`)).text(), ref)
      : h(
          "div.stack.tight",
          report.notes.map((note) => notice("info", note)),
        ),
  ];
}

function representation({ labels, method, cohort, map }) {
  const spaces = Object.keys(labels[0].neighbour_accuracy);
  const columns = [
    { title: "Label", kind: "name", cell: ({ column }) => column },
    { title: "Classes", kind: "number", cell: ({ classes }) => count(classes.length) },
    { title: "Accuracy (95% interval)", kind: "number", cell: ({ accuracy }) => share(accuracy) },
    {
      title: "Commonest class",
      kind: "number",
      cell: (label) => percent(label.commonest_class_share),
    },
    ...spaces.map((space) => ({
      title: `Neighbours in ${space}`,
      kind: "number",
      cell: (label) => percent(label.neighbour_accuracy[space]?.estimate),
    })),
  ];
  return card(
    "How well it tells the labels apart",
    tiles([
      ["Rows", count(cohort.rows)],
      ["Dimensions", method.dimensions ?? NONE, `Method: ${method.backbone}`],
      ["Stress of the map", map.stress.toFixed(2), "0 is a faithful map; above 0.2 is poor"],
    ]),
    table("Labels", columns, labels),
    h(
      "p.hint",
      "Measured on rows that were held out. The last columns are the accuracy of a vote among each row’s nearest neighbours.",
    ),
  );
}

function transfer({ transfer: { label, classes, comparison, extractor_overlap: overlap } }) {
  const rows = [
    ["On the representation", "representation"],
    ["On the raw inputs", "raw"],
  ];
  const columns = [
    { title: "Classifier", cell: ([title]) => title },
    {
      title: "Error rate (95% interval)",
      kind: "number",
      cell: ([, side]) => share(comparison.error[side]),
    },
    comparison.auroc && {
      title: "AUROC (95% interval)",
      kind: "number",
      cell: ([, side]) => interval(comparison.auroc[side]),
    },
  ];
  return card(
    `The ${classes.length} classes of ${label}`,
    h("p.lead", comparison.statement),
    table("Comparison", columns.filter(Boolean), rows),
    notice(overlap.found ? "caution" : "info", overlap.statement),
  );
}
