// How a version was made, and which patients its figures come from.

import { get, path } from "../app/api.js";
import { datasetName } from "../data/describe.js";
import { h } from "../ui/dom.js";
import { counted } from "../ui/format.js";

const REVISIONS = { bands: "Bands changed", recalibration: "Recalibrated" };

/** A few words: "Bands changed from ward@1". */
export function howMade({ revision, derived_from: parent, imported, method }) {
  const origin = !parent
    ? `Trained with the method ${method}`
    : `${REVISIONS[revision?.kind] ?? "Made"} from ${parent}`;
  return imported ? `Imported. ${origin}` : origin;
}

export function changeList({ revision }) {
  if (!revision) return null;
  const changes = revision.kind === "bands" && !revision.changes.length;
  return h(
    "ul.hint",
    (changes ? ["No setting was changed."] : revision.changes).map((text) => h("li", text)),
  );
}

/** Release 0.1.0 said only in a version's report that it was recalibrated. */
export async function withRecalibration(version) {
  if (version.revision || !version.derived_from || !version.auroc) return version;
  const address = path`/v1/models/${version.name}@${version.version}/report`;
  const report = await get(address).catch(() => ({})); // A damaged version must still be listed.
  if (report.source !== "recalibration") return version;
  const rows = {
    source: "evaluation",
    dataset: report.origin.dataset?.id,
    rows: report.cohort.rows,
  };
  return { ...version, recalibrated_on: rows };
}

/** The patients behind a version's AUROC, probabilities and bands. */
export function measuredOn({ recalibrated_on: rows, dataset }, datasets) {
  const link = (id) => datasetLink(datasets.find((item) => item.id === id));
  if (!rows) return [link(dataset), h("div.hint", "Held out in training")];
  return [
    rows.source === "record" ? "The record of decisions" : link(rows.dataset),
    h("div.hint", `${counted(rows.rows, "row")}. Trained on `, link(dataset)),
  ];
}

export function datasetLink(dataset) {
  return dataset
    ? h("a", { href: path`#/data/${dataset.id}` }, datasetName(dataset))
    : "data not stored here";
}
