// Scoring cases, and the pieces in which every list shows one.

import { Refusal, call, path, send } from "../app/api.js";
import { notice } from "../ui/content.js";
import { h } from "../ui/dom.js";
import { save } from "../ui/files.js";
import { reference } from "../ui/format.js";

export const BANDS = ["undetermined", "high", "moderate", "low"];

// One mistyped cell sets its own case aside, and does not blank the list.
const options = (action, { query, ...request }) => ({
  ...request,
  query: { invalid: "flag", order: action === "rank" ? "rank" : null, ...query },
});

/** `request` has a `body` or `json`, and may have a `query` and a `signal`. */
export async function scoreCases(ref, action, request) {
  const reply = await call("POST", path`/v1/models/${ref}/${action}`, options(action, request));
  if (reply.code === "silent_trial") throw new Refusal(reply.code, reply.detail);
  return reply;
}

/** The same cases again, by the version that scored them, as the service's own CSV. */
export async function downloadScores(scored, action, request) {
  const ref = reference(scored.model);
  const again = {
    ...request,
    query: { ...request.query, monitor: false },
    headers: { Accept: "text/csv" },
  };
  await save(
    await send("POST", path`/v1/models/${ref}/${action}`, options(action, again)),
    `${ref}-scores.csv`,
  );
}

export const caseName = ({ id, index }) => (id === null ? `Row ${index + 1}` : String(id));

export function warningList({ warnings }) {
  return warnings.map(({ message }) => h("div.warning", message));
}

/** The site's rules that fired, then the largest reasons. A score that is not trusted has none. */
export function reasonChips({ rules, explanation, rank }, most) {
  const chip = ({ label, text, compared_with: typical, contribution }) => {
    const direction = contribution > 0 ? "raises" : "lowers";
    return h(
      `span.reason.${direction}`,
      { title: `Compared with ${typical}` },
      h("span.unseen", `${direction} the risk: `),
      label,
      " ",
      h("strong", text),
    );
  };
  const reasons = rank === null ? [] : (explanation?.reasons ?? []);
  return h(
    "div.chips",
    rules.map((rule) => h("span.reason.rule", `Rule: ${rule}`)),
    reasons.slice(0, most).map(chip),
  );
}

export function readingNotes({ notes }) {
  return notes.length > 0 && notice("info", notes.join(" "));
}
