// The service's messages in the ward's words. The service puts each field's name in backticks, and
// here that becomes the label of the control which sets it.

const FIELDS = new Map(
  Object.entries({
    // Reading a file
    censored: "Values such as <5",
    date_order: "Order of dates",
    decimal: "Decimal mark",
    encoding: "Encoding",
    footer_rows: "Rows of footer",
    header_row: "Row of the header",
    keep: "Does not mean missing",
    like: "Read it like",
    missing: "Also means missing",
    separator: "Separator",
    sheet: "Sheet",
    type: "Type",
    // Training
    about: "What the risk means",
    "about.horizon": "Over what time",
    "about.outcome": "Risk of what",
    "about.population": "Among whom",
    above: "Or above",
    base: "Existing model",
    below: "Is below",
    categorical: "Category",
    competing: "Competing events",
    exclude: "Rows to leave out",
    extra_tasks: "Later",
    "follow_up.column": "Follow-up time",
    "follow_up.unit": "Unit of time",
    follow_up: "Follow-up",
    group_column: "Patient column",
    high_risk_probability: "Risk from which to call high",
    high_risk_share: "Share of patients to call high",
    holdout: "Rows to hold out",
    in: "Or one of",
    inputs: "At the decision",
    labels: "Label",
    low_risk_rate: "Highest event rate to accept in the low band",
    model: "Model name",
    positive: "Values that are the event",
    subgroups: "Report separately by",
    texts: "Text",
    timeline: "Timed readings",
    // Elsewhere
    expires_at: "Expires",
  }),
);

// What one item of a list is called, as in `rules.0.below`.
const ITEMS = new Map(Object.entries({ rules: "Rule", exclude: "Condition", timeline: "Table" }));

export const ABSENT = "Take a column that the file lacks as not measured";
export const INVALID = "Set aside a patient whose cell cannot be read";

// Advice that only a program could follow, and what a person can do instead.
const ADVICE = [
  [/Send null or an empty cell for what was not measured, or set/g, "Add what is lacking, or set"],
  [/Send (every table|them all)/g, "Give $1"],
  [/Send one such as (\S+), or null/g, "Write one such as $1, or leave it empty"],
  [/\bset (decimal|date_order)\b/g, "set `$1`"],
  [/set absent=missing/g, `tick “${ABSENT}”`],
  [/With invalid=flag, that case alone is undetermined/g, `Mend it, or tick “${INVALID}”`],
  [/With invalid=flag/g, `With “${INVALID}” ticked`],
  [/^Case (\d+)/, (_, index) => `Row ${Number(index) + 1}`],
  [/list it under `categorical`/g, "set its `type` to Category under “Correct”"],
  [/, and leave it out of `categorical`/g, ", and set its `type` to Number under “Correct”"],
  [/check `categorical`/g, "check each column’s `type`"],
  [/list it under `texts` too/g, "mark it as `texts`"],
  [/\b([Rr])eread (?:the|its) data set with/g, "$1ead the data set again (“Correct”) with"],
  [/\b([Rr])eread with/g, "$1ead it again (“Correct”) with"],
  [/ among (the column's|its) `missing` tokens/g, " under `missing`"],
  [/ To go ahead, send `confirm` as true\./g, ""],
  [/send `decisions=true` to delete them too/g, "delete them too"],
  [/must lie between 0 and 1: 0.03 means 3%/g, "must lie between 0 and 100%"],
  [/must be at least 0 and below 1: 0.1 means 10%/g, "must be below 100%"],
  [/; `wardrank models drift` has the details/g, "; “Drift” has the details"],
  [/See `wardrank record performance [^`]+`/g, "See “Performance”"],
  [/ Each decision gives its `fault`, unless it has yet to be scored\./g, ""],
  [/ made by `wardrank models export`/g, " made by “Export”"],
  [/say whom the model `applies_to`/g, "fill in `applies_to`"],
  [/must be below 1, and above any (`low_risk_rate`): 0.3 means 30%/g, "must be above $1"],
  [/its `unit` as/g, "its “Unit typed in the cells” as"],
  [/set `training_exclusions` to false/g, "untick `training_exclusions`"],
  [/\ban `ldr` model/g, "a map"],
  [/Input should be/g, "it must be"],
  [/Field required/g, "fill this in"],
];

// What the service quotes is the user's own text: a cell, or a column's name.
const QUOTED = /((?<![\w`])'[^\n]*?'(?!\w)|(?<![\w`])"[^"\n]*"(?!\w))/;
const FIELD = /`([a-z_]+(?:\.[^`]+)?)`/g;

/**
 * `labels` maps columns' names to their labels. `controls` names fields that this page labels in
 * its own way: `{unit: "Unit of time"}`.
 */
export function reword(message, { labels, controls = {} } = {}) {
  const nameOf = (field) => (Object.hasOwn(controls, field) ? controls[field] : FIELDS.get(field));
  function quoted(text) {
    const name = text.slice(1, -1);
    const label = labels?.get(name);
    return label && label !== name ? `${label} (${text})` : text;
  }
  const own = (text) =>
    ADVICE.reduce((said, [from, to]) => said.replace(from, to), text).replace(FIELD, (_, field) =>
      place(field, nameOf, labels),
    );
  return message
    .split(QUOTED)
    .map((part, k) => (k % 2 ? quoted(part) : own(part)))
    .join("");
}

/** `rules.0.below` is Rule 1, “Is below”. A field with no entry is written as its own words. */
function place(field, nameOf, labels) {
  const control = (name) =>
    `“${nameOf(name) ?? name[0].toUpperCase() + name.slice(1).replaceAll("_", " ")}”`;
  if (nameOf(field)) return control(field);
  // Steps such as `float` name the branch of a type that the service tried, and no control.
  const steps = field.split(".").filter((step) => !/^(float|int|str|bool)$|\[|^$/.test(step));
  const parts = [];
  while (steps.length) {
    const step = steps.shift();
    if (step === "columns" && steps.length) {
      const column = steps.shift();
      parts.push(labels?.get(column) ?? column);
    } else if (/^\d+$/.test(steps[0])) {
      parts.push(`${ITEMS.get(step) ?? `${control(step)}, item`} ${Number(steps.shift()) + 1}`);
    } else parts.push(control(step));
  }
  return parts.join(", ");
}

/** Only what is wrong, for a page with no control that could mend it. */
export function withoutAdvice(message, options) {
  const [first, ...rest] = message.split(/(?<=\.) (?=[A-Z])/);
  const facts = [
    first,
    ...rest.filter((sentence) => !/`|\w=\w|\bset (decimal|date_order)/.test(sentence)),
  ];
  return reword(facts.join(" "), options);
}
