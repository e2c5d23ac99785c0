// Joining tables of timed readings to a cohort, and seeing what that gives before training.

import { getAll } from "../app/api.js";
import { keep, keeping, planFor } from "../training/drafts.js";
import { card } from "../ui/content.js";
import { h } from "../ui/dom.js";
import { readingsEditor } from "./editor.js";
import { joinPreview } from "./preview.js";

export async function readingsTab(dataset) {
  const [plan, datasets] = [planFor(dataset), await getAll("/v1/datasets")];
  function changed() {
    keep(plan);
    preview.update();
  }
  const editor = readingsEditor(plan.readings, dataset, datasets, changed);
  const preview = joinPreview(plan, { choosing: true });
  const hint = h(
    "p.hint",
    "Vital signs, results, drugs or diagnoses, each with its time. Upload them on ",
    h("a", { href: "#/data" }, "Data"),
    " first. Skip this if all that is known is in this data set’s own columns.",
  );
  return keeping(plan, h("div.stack", card("Timed readings", hint, editor), preview.element));
}
