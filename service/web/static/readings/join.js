// Asking the service how readings join a cohort.

import { path, post } from "../app/api.js";
import { isFinished } from "../ui/conditions.js";
import { notice, said } from "../ui/content.js";
import { CONTROLS } from "./editor.js";
import { timelineOf } from "./tables.js";

const WORDING = { controls: CONTROLS };
let last = null; // Large tables take a while to join, and two tabs show the same join.

/** `subject` has a `dataset`, its `readings` and `exclude`; `patient` a `row` or a `key`. */
export function fetchJoin({ dataset, readings, exclude }, patient) {
  const names = new Set(dataset.columns.map(({ name }) => name));
  const request = {
    timeline: [timelineOf(readings, dataset)].flat().map(({ use, ...spec }) => spec),
    exclude: exclude
      .filter((condition) => isFinished(condition) && names.has(condition.column))
      .map(({ withheld, ...condition }) => condition),
    ...patient,
  };
  const key = JSON.stringify([dataset.id, request]);
  if (last?.key !== key) {
    const reply = post(path`/v1/datasets/${dataset.id}/join`, request).catch((error) => {
      last = null;
      throw Object.assign(error, { wording: WORDING });
    });
    last = { key, reply };
  }
  return last.reply;
}

export function joinNotices({ refusal, cautions }) {
  return [
    refusal && notice("error", said(refusal, WORDING)),
    cautions.map((text) => notice("caution", said(text, WORDING))),
  ];
}

/** Whether the name's table lets it be an input. */
export const mayBeInput = ({ name, table }, { tables }) =>
  tables[table].use?.some((own) => own.toLowerCase() === name.toLowerCase()) ?? true;
