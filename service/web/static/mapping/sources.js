// One input's source in a FHIR record: in words, and as a dialog that changes it.

import { checkbox, field, input, listOf, numberInput, numberOf, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted, figure } from "../ui/format.js";
import { ask } from "../ui/forms.js";

const ENCOUNTER = {
  class: "class",
  type: "type",
  priority: "priority",
  service_type: "service",
  reason: "reason",
  admit_source: "source of admission",
  start: "date of start",
  hours: "hours since it began",
};
const AGES = { a: "years", mo: "months", d: "days" };
const LISTED_CODES = 3;

// Each kind has the key that shows a source to be of it, its words, and its fields.
const KINDS = [
  {
    title: "Nothing, or a fixed value",
    fits: (source) => "constant" in source,
    words: ({ constant }) => (constant === null ? null : `Always ${constant}`),
    start: { constant: null },
    fields: (edit) => edit.text("constant", "Value", "Left empty, it is never measured.", null),
  },
  {
    title: "An observation",
    fits: (source) => "loinc" in source || "codes" in source,
    words: ({ loinc = [], codes = [], unit, max_age_hours: hours = 24 }, { readings }) =>
      `Observation ${codeList([...loinc, ...codes])}${unit ? `, in ${unit}` : ""}${readings ? "" : `, at most ${figure(hours)} h old`}`,
    start: { loinc: [] },
    fields: (edit, { readings, type }) => [
      edit.list("loinc", "LOINC codes (a; b)"),
      edit.list("codes", "Other codes (a; b)", "Each as system|code."),
      edit.text("unit", "Unit", "The UCUM unit of training, such as Cel, mm[Hg] or /min."),
      !readings && edit.number("max_age_hours", "Oldest reading (hours)", "24 if left empty."),
      type === "text" && edit.box("text", "Read its words"),
      readings?.holds === "events" && edit.box("any_value", "Each one is an event"),
    ],
  },
  {
    title: "A condition",
    fits: (source) => "condition" in source,
    words: ({ condition }) => `Condition ${codeList(condition)}`,
    start: { condition: [] },
    fields: (edit) => [
      edit.list("condition", "Codes (a; b)", "Each as system|code. J44* takes in J44.1."),
      edit.box("in_encounter", "Counts in the current encounter"),
      edit.box("on_problem_list", "Counts on the problem list"),
      edit.number(
        "within_days",
        "Counts within (days)",
        "If none of these three is set, the encounter and the problem list both count.",
      ),
      edit.box("ever", "Counts even if it is over"),
    ],
  },
  {
    title: "The patient’s age",
    fits: ({ patient }) => patient === "age",
    words: ({ unit = "a" }) => `The patient’s age, in ${AGES[unit]}`,
    start: { patient: "age" },
    fields: (edit) => edit.choice("unit", "In", AGES),
  },
  {
    title: "The patient’s sex",
    fits: ({ patient }) => patient === "sex",
    words: () => "The patient’s sex",
    start: { patient: "sex" },
    fields: () => h("p.hint", "The record says male, female or other."),
  },
  {
    title: "The encounter",
    fits: (source) => "encounter" in source,
    words: ({ encounter }) => `The encounter’s ${ENCOUNTER[encounter] ?? encounter}`,
    start: { encounter: "class" },
    fields: (edit) => edit.choice("encounter", "Its", ENCOUNTER),
  },
];

const kindOf = (source) => KINDS.find(({ fits }) => fits(source));

function codeList(codes) {
  const short = codes.map((code) =>
    typeof code === "string" ? code.split("|").at(-1) : "a ValueSet",
  );
  const more = codes.length - LISTED_CODES;
  return (
    short.slice(0, LISTED_CODES).join(", ") + (more > 0 ? ` and ${counted(more, "other")}` : "")
  );
}

/** Null where the input is never measured. */
export function sourceInWords(source, item) {
  const words = source && kindOf(source)?.words(source, item);
  const codes = Object.keys(source?.values ?? {}).length;
  if (!words) return null;
  if (source.bins?.length) return `${words}, cut into ${counted(source.bins.length, "bin")}`;
  return codes ? `${words}, with ${counted(codes, "value")} translated` : words;
}

/** Calls `done` with the new source. What the dialog has no field for stays as it was. */
export function changeSource(item, given, done) {
  const own = (given && kindOf(given)) ?? KINDS[0];
  const body = h("div.stack");
  let source;
  function draw() {
    const kind = KINDS[choice.selectedIndex];
    source = structuredClone(given && kind.fits(given) ? given : kind.start);
    const edit = editor(source);
    fill(body, kind.fields(edit, item), kind !== KINDS[0] && edit.translations(item));
  }
  const choice = select(
    KINDS.map(({ title }) => title),
    own.title,
    { onchange: draw },
  );
  draw();
  ask(
    { title: `Where ${item.label} comes from`, action: "Keep", work: async () => done(source) },
    field("Read it from", choice),
    body,
  );
}

/** Makers of fields that write into `target`. An emptied field takes its key away. */
export function editor(target) {
  const set = (key, value) => (value === undefined ? delete target[key] : (target[key] = value));
  const typed = (key, read) => ({ oninput: (event) => set(key, read(event.target.value.trim())) });
  return {
    text: (key, label, hint, blank) =>
      field(label, input({ value: target[key], ...typed(key, (text) => text || blank) }), hint),
    number: (key, label, hint) =>
      field(
        label,
        numberInput({ value: target[key], ...typed(key, (text) => numberOf(text) ?? undefined) }),
        hint,
      ),
    list(key, label, hint) {
      const isCode = (item) => typeof item === "string";
      const [items, sets] = [true, false].map((side) =>
        (target[key] ?? []).filter((item) => isCode(item) === side),
      );
      const read = (text) => [...listOf(text), ...sets];
      return field(label, input({ value: items.join("; "), ...typed(key, read) }), hint);
    },
    box: (key, label) =>
      checkbox(label, {
        checked: target[key],
        onchange: (event) => set(key, event.target.checked || undefined),
      }),
    choice: (key, label, options) =>
      field(label, select(Object.entries(options), target[key], typed(key, String))),
    translations({ categories }) {
      const lines = Object.entries(target.values ?? {}).map(
        ([from, to]) => `${from} = ${to ?? ""}`,
      );
      function oninput({ target: area }) {
        const pairs = area.value
          .split("\n")
          .filter((line) => line.trim())
          .map((line) => line.match(/^\s*(.+?)\s*=\s*(.*?)\s*$/));
        area.setCustomValidity(pairs.includes(null) ? "Write each line as code = value." : "");
        if (pairs.includes(null)) return;
        const values = pairs.map(([, from, to]) => [from, to ? cellOf(to, categories) : null]);
        set("values", values.length ? Object.fromEntries(values) : undefined);
      }
      const takes = categories ? ` The model takes ${codeList(categories)}.` : "";
      return field(
        "Translations",
        h("textarea", { rows: 3, spellcheck: "false", oninput }, lines.join("\n")),
        `Only for coded values: one a line, as male = M.${takes}`,
      );
    },
  };
}

function cellOf(text, categories) {
  return categories || Number.isNaN(numberOf(text)) ? text : numberOf(text);
}
