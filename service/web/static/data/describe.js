// A data set in words, so that two readings of one file can be told apart.

import { counted, moment } from "../ui/format.js";

const DATE_ORDERS = { dmy: "day first", mdy: "month first", ymd: "year first" };
const SEPARATORS = { ",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars" };
const OPTIONS = {
  type: (type) => `read as ${type === "text" ? type : `a ${type}`}`,
  missing: (token) => `${token} means missing`,
  keep: (token) => `${token} is a value`,
  decimal: (mark) => `decimal ${mark === "," ? "comma" : "point"}`,
  date_order: (order) => `dates ${DATE_ORDERS[order]}`,
  censored: (way) => `<5 is ${way === "half" ? 2.5 : 5}`,
  unit: (unit) => `in ${unit}`,
};
const LAYOUT = {
  separator: (mark) => `separated by ${SEPARATORS[mark] ?? mark}`,
  encoding: (name) => `encoded as ${name}`,
  header_row: (row) => `header in row ${row}`,
  footer_rows: (rows) => `${counted(rows, "row")} of footer`,
};

const inWords = (options, phrases) =>
  Object.entries(phrases).flatMap(([key, phrase]) => [options[key] ?? []].flat().map(phrase));

/** What it was told about its cells, such as "sbp: 999 means missing". */
export function corrections({ options }) {
  const ofColumn = ([name, own]) => inWords(own, OPTIONS).map((words) => `${name}: ${words}`);
  return [...inWords(options, OPTIONS), ...Object.entries(options.columns).flatMap(ofColumn)];
}

/** All that it was told about its file. */
export function howRead(dataset) {
  const like = dataset.notes.find((note) => note.startsWith("Read the file like "));
  const alike = like ? [`read like ${like.slice("Read the file like ".length, -1)}`] : [];
  return [...alike, ...inWords(dataset.options, LAYOUT), ...corrections(dataset)];
}

export const datasetName = ({ name, sheet }) => (sheet ? `${name}, sheet ${sheet}` : name);

/** One line, for a menu. */
export function datasetTitle(dataset) {
  const told = howRead(dataset);
  const more = told.length > 3 ? [`${told.length - 3} more`] : [];
  const facts = `${counted(dataset.rows, "row")}, ${moment(dataset.created_at)}`;
  return `${datasetName(dataset)} (${[...told.slice(-3), ...more, facts].join("; ")})`;
}

/** Whether two data sets are readings of the same rows. */
export const areOneTable = (one, other) => one.sha256 === other.sha256 && one.sheet === other.sheet;

/** The columns' labels by their names: a job's `columns`, or else the file's own. */
export function columnLabels(dataset, meanings = []) {
  const own = (dataset?.columns ?? []).map(({ name, label }) => [name, label]);
  const given = [...meanings].map(([name, { label }]) => [name, label]);
  return new Map([...own, ...given].filter(([, label]) => label));
}
