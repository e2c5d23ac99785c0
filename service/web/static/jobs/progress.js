// Naming a job, and following it until it ends.

import { get, path } from "../app/api.js";
import { duration, NONE, reference } from "../ui/format.js";

export const isUnfinished = ({ state }) => state === "queued" || state === "running";

export function jobTitle({ kind, model, request }) {
  if (model) return `Training of ${model.version ? reference(model) : model.name}`;
  if (kind === "study") return `Study of ${request.outcome}`;
  return `${kind === "evaluate" ? "Evaluation of" : "Scoring with"} ${request.model}`;
}

export function timeTaken({ started_at: start, finished_at: end }) {
  return start ? duration((end ? new Date(end) : Date.now()) - new Date(start)) : NONE;
}

/** Calls `show` with each new state, and `lost` when a poll fails. */
export async function follow(job, { signal, every, show, lost }) {
  while (isUnfinished(job)) {
    await new Promise((resolve) => setTimeout(resolve, every));
    if (signal.aborted) return;
    try {
      job = await get(path`/v1/jobs/${job.id}`);
      if (!signal.aborted) show(job);
    } catch (error) {
      lost?.(error);
    }
  }
}
