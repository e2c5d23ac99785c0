// Readings for a model that is already trained.

import { h } from "../ui/dom.js";
import { readingsEditor } from "./editor.js";
import { joinPreview } from "./preview.js";
import { noReadings } from "./tables.js";

/** A table for each of training's, laid out alike, whose data set is still to be chosen. */
export function asInTraining({ timeline, inputs }) {
  if (!timeline) return noReadings();
  const { decision, unit, zone, tables } = timeline;
  const columns = inputs.filter(({ readings }) => readings).map(({ name }) => name);
  const table = (layout) => ({ ...layout, dataset: null, columns, wide: !layout.name });
  return { decision, unit, zone, tables: tables.map(table) };
}

export function readingsFields(subject, datasets) {
  const editor = readingsEditor(subject.readings, subject.dataset, datasets, () =>
    preview.update(),
  );
  const preview = joinPreview(subject);
  return [h("h2", "Timed readings"), editor, preview.element];
}
