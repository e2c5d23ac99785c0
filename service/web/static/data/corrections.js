// Correcting a guess about a file or a column. Either makes a new data set from the same bytes.

import { call, path, post } from "../app/api.js";
import { goUnlessLeft } from "../app/navigation.js";
import { carryOver } from "../training/drafts.js";
import { notice, said } from "../ui/content.js";
import { field, input, listOf, numberOf, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { ask } from "../ui/forms.js";
import { areOneTable, columnLabels } from "./describe.js";

const choice = (...options) => ({
  make: (value) => select([["", "Work it out"], ...options], value),
  read: (text) => text || null,
});
const TEXT = { make: (value) => input({ value }), read: (text) => text.trim() || null };
const WHOLE = {
  make: (value) => input({ value, pattern: "\\d+", inputmode: "numeric" }),
  read: numberOf,
};
const LIST = { make: (values) => input({ value: values?.join("; ") }), read: listOf };

const DECIMAL = ["Decimal mark", choice([".", "Point (1.5)"], [",", "Comma (1,5)"])];
const DATE_ORDER = [
  "Order of dates",
  choice(["dmy", "Day, month, year"], ["mdy", "Month, day, year"], ["ymd", "Year, month, day"]),
];
const MISSING = ["Also means missing", LIST, "Set apart by semicolons: 999; unknown"];

const FILE_OPTIONS = {
  separator: ["Separator", choice([",", "Comma"], [";", "Semicolon"], ["\t", "Tab"], ["|", "Bar"])],
  decimal: DECIMAL,
  date_order: DATE_ORDER,
  encoding: ["Encoding", TEXT, "Such as utf-8 or cp1250"],
  sheet: ["Sheet", TEXT, "Its name, in a workbook"],
  header_row: ["Row of the header", WHOLE, "Counted from 1"],
  footer_rows: ["Rows of footer", WHOLE, "Filled rows at the end that are not data"],
  missing: MISSING,
};

const COLUMN_OPTIONS = {
  type: [
    "Type",
    choice(["number", "Number"], ["category", "Category"], ["date", "Date"], ["text", "Text"]),
    "Numbers that are codes are a category",
  ],
  missing: MISSING,
  decimal: DECIMAL,
  date_order: DATE_ORDER,
  censored: [
    "Values such as <5",
    choice(["limit", "Read as the limit (5)"], ["half", "Read as half of it (2.5)"]),
  ],
  unit: ["Unit typed in the cells", TEXT, "The mg of 12 mg"],
  keep: ["Does not mean missing", LIST, "Such as NA or 999, where it is a value"],
};

// An answer's value is the option, `missing` or `keep`, that lists a code such as 999.
const ANSWERS = [
  ["", "Choose"],
  ["missing", "A code for not measured"],
  ["keep", "A real value"],
];

/** How messages about reading a file name its columns and these controls. */
export const readingWording = (dataset) => ({
  labels: columnLabels(dataset),
  controls: { unit: COLUMN_OPTIONS.unit[0] },
});

export const fileFields = (given) => fields(FILE_OPTIONS, given);

/** For a file of cases, whose footer is worked out and whose missing tokens are the model's. */
export function caseFileFields() {
  const { footer_rows, missing, ...options } = FILE_OPTIONS;
  return fields(options, {});
}

export function correctFile(dataset) {
  const options = fileFields(dataset.options);
  reread(dataset, "Read the file another way", options.read, options.element);
}

export function correctColumn(dataset, { name, unsettled, sentinels }) {
  const options = fields(
    COLUMN_OPTIONS,
    new Map(Object.entries(dataset.options.columns)).get(name) ?? {},
  );
  const answers = sentinels.map((code) => ({ code, control: select(ANSWERS, "") }));
  function changes() {
    const given = options.read();
    for (const { code, control } of answers) given[control.value]?.push(code);
    return { columns: { [name]: given } };
  }
  reread(
    dataset,
    `Correct ${name}`,
    changes,
    unsettled && notice("caution", said(unsettled, readingWording(dataset))),
    answers.map(({ code, control }) => field(`${code} is`, control)),
    options.element,
  );
}

function reread(dataset, title, changes, ...children) {
  async function work(cancelled) {
    const go = goUnlessLeft();
    const made = await post(path`/v1/datasets/${dataset.id}/reread`, changes()).catch((error) => {
      throw Object.assign(error, { wording: readingWording(dataset) });
    });
    // The service finishes a reading once it has begun, so Cancel takes the result away.
    if (cancelled.aborted) return call("DELETE", path`/v1/datasets/${made.id}`);
    if (areOneTable(dataset, made)) carryOver(dataset, made);
    go(path`#/data/${made.id}`);
  }
  const hint = h("p.hint", "Data sets never change, so this makes a new one from the same file.");
  ask({ title, action: "Read again", work, undoable: true }, children, hint);
}

function fields(options, given) {
  const made = Object.entries(options).map(([name, [label, kind, hint]]) => {
    const control = kind.make(given[name]);
    return { name, element: field(label, control, hint), read: () => kind.read(control.value) };
  });
  return {
    element: h(
      "div.fields",
      made.map(({ element }) => element),
    ),
    read: () => Object.fromEntries(made.map(({ name, read }) => [name, read()])),
  };
}
