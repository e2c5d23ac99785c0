// The analyst's choices for one data set.

import { columnLabels } from "../data/describe.js";
import { noReadings, unfinishedReadings } from "../readings/tables.js";
import { GOALS, MARKS } from "./marks.js";

const BY_COLUMN = ["marks", "meanings", "positives", "competing", "baselines", "weights"];
const COLUMN_SETTINGS = ["group_column", "time_column"];

/** A copied plan may name columns that its data set is `lacking`. */
export class Plan {
  marks = new Map(); // by column; one that is not here is unused
  meanings = new Map(); // by column or reading: its label, unit and direction
  positives = new Map(); // by column: the values that are the event, once they have been chosen
  competing = new Map(); // by column
  baselines = new Map(); // by column: how the score reads, and any further `role` that it has
  weights = new Map(); // by label
  goal = null; // until chosen, it follows from the marks
  subgroups = new Set();
  categorical = new Set();
  exclude = [];
  holdout = [];
  rules = [];
  about = {};
  followUp = { unit: null, horizons: [] };
  readings = noReadings();
  settings = { high_risk_share: 0.1 };
  renamed = new Map(); // by a copied job's name for a column: its name here
  carried = null; // a copied job's settings that the console has no control for
  source = null; // what it was copied from: a title, notes, and a fingerprint of the copy

  constructor(dataset, choices) {
    Object.assign(this, choices, { dataset });
  }

  get kind() {
    return (
      this.goal ?? (this.named("label").length && !this.named("outcome").length ? "ldr" : "risk")
    );
  }

  get method() {
    const { methods } = GOALS.get(this.kind);
    return methods.includes(this.settings.method) ? this.settings.method : methods[0];
  }

  get names() {
    return this.dataset.columns.map(({ name }) => name);
  }

  get labels() {
    return columnLabels(this.dataset, this.meanings);
  }

  get hasReadings() {
    return this.readings.tables.length > 0;
  }

  /** The name of the column among whose values the event is chosen. */
  get target() {
    return this.named(this.kind === "transfer" ? "label" : "outcome")[0];
  }

  get inputs() {
    return this.#inRole("input", "text");
  }

  get later() {
    return this.#inRole("later");
  }

  markOf(name) {
    return this.marks.get(name) ?? "unused";
  }

  named(mark) {
    return this.names.filter((name) => this.markOf(name) === mark);
  }

  #inRole(...marks) {
    const role = (name) =>
      this.markOf(name) === "baseline" ? this.baselines.get(name)?.role : this.markOf(name);
    return this.names.filter((name) => marks.includes(role(name)));
  }

  // Leave other columns alone: arrow keys select each mark in passing, and would clear theirs.
  mark(names, mark) {
    for (const name of names) this.marks.set(name, mark);
  }

  describe(name, changes) {
    this.meanings.set(name, { ...this.meanings.get(name), ...changes });
  }

  /** Columns without which the job would quietly be of other patients, outcomes or rules. */
  get #vital() {
    const rules = this.rules.filter(({ column }) => this.marks.has(column) || !this.hasReadings);
    return [
      ...[...this.exclude, ...this.holdout, ...rules].map(({ column }) => column),
      ...COLUMN_SETTINGS.map((key) => this.settings[key]),
      ...[...this.marks.keys()].filter((name) => this.markOf(name) === "time"),
    ];
  }

  /** The columns that it names and its data set has not, with the `vital` ones first. */
  get lacking() {
    const [known, vital] = [new Set(this.names), new Set(this.#vital)];
    const marked = [...this.marks.keys()].filter((name) => this.markOf(name) !== "unused");
    return [...new Set([...vital, ...marked, ...this.subgroups])]
      .filter((name) => name != null && !known.has(name))
      .map((name) => ({ name, vital: vital.has(name) }));
  }

  /** Gives another column all that was said of `old`. With null, that is forgotten. */
  rename(old, name) {
    if (name) this.renamed.set(old, name);
    for (const map of BY_COLUMN.map((key) => this[key])) {
      if (map.has(old) && name) map.set(name, map.get(old));
      map.delete(old);
    }
    for (const set of [this.subgroups, this.categorical])
      if (set.delete(old) && name) set.add(name);
    for (const key of ["exclude", "holdout", "rules"]) {
      for (const condition of this[key]) if (condition.column === old) condition.column = name;
      this[key] = this[key].filter(({ column }) => column);
    }
    for (const key of COLUMN_SETTINGS) if (this.settings[key] === old) this.settings[key] = name;
  }

  /** What must still be done, in words; or null. */
  get unfinished() {
    const { needs, single } = GOALS.get(this.kind);
    const quoted = (mark) => `“${MARKS.get(mark)}”`;
    const counts = { input: this.inputs.length + this.hasReadings };
    counts.later = this.later.length + this.hasReadings;
    const unmarked = needs.filter((mark) => !(counts[mark] ?? this.named(mark).length));
    if (unmarked.length) return `Mark a column as ${unmarked.map(quoted).join(", and one as ")}.`;
    const repeated = single.find((mark) => this.named(mark).length > 1);
    if (repeated) {
      return `Mark only one of these as ${quoted(repeated)}: ${this.named(repeated).join(", ")}.`;
    }
    const [unranged] = [...this.meanings].find(([, { range }]) => range?.length === 0) ?? [];
    if (unranged)
      return `Under “Labels and units”, give the range of ${unranged} as two rising numbers, such as 30; 250.`;
    const lost = this.lacking.find(({ vital }) => vital);
    if (lost)
      return `Say what has become of ${lost.name}, under “Columns that this data set lacks”.`;
    const readings = unfinishedReadings(this.readings, this.dataset);
    return readings && `On “Join readings”: ${readings}`;
  }
}
