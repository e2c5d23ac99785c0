// Scoring cases, and the pieces in which every list shows one.

import { Refusal, call, path } from "../app/api.js";
import { notice, said } from "../ui/content.js";
import { h } from "../ui/dom.js";
import { reword } from "../ui/wording.js";

export const BANDS = ["undetermined", "high", "moderate", "low"];
export const SIGNS = "+ raises the risk, − lowers it";

// These warnings name their input themselves, or are about no one input.
const UNPREFIXED = new Set([
  "early_decision",
  "far_outside_training",
  "late_decision",
  "latest_only",
  "no_decision",
  "no_group",
  "no_readings",
  "not_low",
  "too_little_known",
  "unlike_any_group",
]);

/** `request` has a `body` or `json`, and may have a `query` and a `signal`. */
export async function scoreCases(ref, action, { query, ...request }) {
  // One mistyped cell sets its own case aside, and does not blank the list.
  query = { invalid: "flag", order: action === "rank" ? "rank" : null, ...query };
  const reply = await call("POST", path`/v1/models/${ref}/${action}`, { ...request, query });
  if (reply.code === "silent_trial") throw new Refusal(reply.code, reply.detail);
  return reply;
}

/** A request's body, from a file of cases and any files of their readings. */
export function casesBody(cases, readings) {
  if (!readings.length) return cases;
  const parts = new FormData();
  parts.append("cases", cases);
  for (const file of readings) parts.append("readings", file);
  return parts;
}

export const caseName = ({ name, id, index }) => name ?? String(id ?? `Row ${index + 1}`);

export const labelsOf = (schema) => new Map(schema?.inputs.map(({ name, label }) => [name, label]));

/** The ids that more than one case has, as text. */
export function repeatedIds(cases) {
  const [seen, repeated] = [new Set(), new Set()];
  for (const { id } of cases) {
    if (id !== null) (seen.has(String(id)) ? repeated : seen).add(String(id));
  }
  return repeated;
}

/** "365 days", for one of a case's `horizons`. */
export const horizonWords = ({ at }, unit) => `${at} ${at === 1 ? unit.slice(0, -1) : unit}`;

export function riskTitle({ cases, horizon_unit: unit }, place = 0) {
  const horizon = cases[0]?.horizons?.[place];
  return horizon ? `Risk by ${horizonWords(horizon, unit)}` : "Risk";
}

/** A warning, led by the label of its column. `inWords` is `reword` or `withoutAdvice`. */
export function warningText({ code, column, message }, labels, inWords = reword) {
  const label = column && !UNPREFIXED.has(code) && (labels?.get(column) ?? column);
  return (label ? `${label}: ` : "") + inWords(message);
}

export function warningList({ warnings }, labels) {
  return warnings.map((warning) => h("div.warning", warningText(warning, labels)));
}

/** A rule with no name of its own is titled by its column, which is given its label here. */
export function ruleChip(title, labels) {
  const [, column, tests] = title.match(/^(.+?)( (?:below|above|is) .+)$/) ?? [];
  return h("span.reason.rule", `Rule: ${labels?.has(column) ? labels.get(column) + tests : title}`);
}

/** The site's rules that fired, then the largest reasons. A score that is not trusted has none. */
export function reasonChips({ rules, explanation, rank }, most, labels) {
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
    rules.map((rule) => ruleChip(rule, labels)),
    reasons.slice(0, most).map(chip),
  );
}

/** A reply's notes, but for the usual separators, which would crowd out those that matter. */
export const notesOf = ({ notes }) =>
  notes.filter((note) => !/^Cells are separated by (tabs|semicolons)\.$/.test(note));

export function readingNotes(scored, labels) {
  // A file of cases has no such option.
  const text = notesOf(scored).join(" ").replaceAll(" To keep it, set `footer_rows` to 0.", "");
  return text ? notice("info", said(text, { labels })) : null;
}
