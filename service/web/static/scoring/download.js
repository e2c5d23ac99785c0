// The list on show as a CSV file. Nothing is scored again, so the file's audit id is the page's.

import { save } from "../ui/files.js";
import { reference } from "../ui/format.js";
import { warningText } from "./cases.js";

const UTF8_MARK = "\ufeff"; // Without it, Excel reads °C as Â°C.
// As in core/tables/export.py: a spreadsheet set to semicolons splits a cell there.
const FORMULA = /(^|[;\t\r\n])(?=[\s"]*[=+\-@＝＋－＠])/g;
const NUMBER = /^[+-]?\d*\.?\d+(e[+-]?\d+)?$/i;

/** `cases` are all of `scored`'s, or those that a filter left. */
export function downloadCases(scored, cases, labels) {
  const { model, audit } = scored;
  const receipt = { model: reference(model), scored_at: audit.at, audit_id: audit.id };
  const rows = cases.map((item) => new Map(Object.entries({ ...flat(item, labels), ...receipt })));
  const names = [...new Set(rows.flatMap((row) => [...row.keys()]))];
  const lines = [names, ...rows.map((row) => names.map((name) => row.get(name)))];
  const text = UTF8_MARK + lines.map((cells) => `${cells.map(cell).join(",")}\r\n`).join("");
  const part =
    cases.length < scored.cases.length ? `-${cases.length}-of-${scored.cases.length}` : "";
  const time = audit.at.slice(0, 19).replaceAll(":", "");
  return save(
    new Response(text, { headers: { "Content-Type": "text/csv" } }),
    `${reference(model)}-scores-${time}Z${part}.csv`,
  );
}

function flat(
  { index, missing, rules, warnings, horizons, probabilities, explanation, ...own },
  labels,
) {
  const row = { row: index + 1, ...own };
  // Sorted by a score that is not trusted, a sick patient could come last.
  if (own.rank === null) Object.assign(row, { score: null, percentile: null });
  for (const { at, probability } of horizons ?? []) row[`probability.${at}`] = probability;
  for (const [name, share] of Object.entries(probabilities ?? {}))
    row[`probabilities.${name}`] = share;
  if (missing) row.missing = missing.map((name) => labels.get(name) ?? name).join("; ");
  if (rules) row.rules = rules.join("; ");
  row.warnings = warnings.map((warning) => warningText(warning, labels)).join(" ");
  // As on the page, a score that is not trusted has no reasons.
  if (explanation)
    row.reasons = own.rank === null ? "" : explanation.reasons.map(reason).join("; ");
  return row;
}

const reason = ({ label, text, contribution }) =>
  `${label} ${text} (${contribution > 0 ? "raises" : "lowers"})`;

function cell(value) {
  if (value == null) return "";
  const text = typeof value === "object" ? JSON.stringify(value) : String(value);
  const inert = NUMBER.test(text) ? text : text.replace(FORMULA, "$1'");
  return /[",;\t\r\n]/.test(inert) ? `"${inert.replaceAll('"', '""')}"` : inert;
}
