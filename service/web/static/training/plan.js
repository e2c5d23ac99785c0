// The analyst's choices for one data set, and the job that they amount to.

import { GOALS, MARKS } from "./marks.js";

// Settings that the console has no control for. They are kept when an earlier job is repeated.
const CARRIED = [
  "options",
  "metric",
  "lowest_risk_fraction",
  "high_risk_probability",
  "seed",
  "holdout",
  "compare_without_extra_tasks",
  "size",
  "sizes",
  "task_weights",
];

export class Plan {
  marks = new Map(); // by column; one that is not here is unused
  meanings = new Map(); // by column: its label and unit
  goal = null; // until chosen, it follows from the marks
  subgroups = new Set();
  exclude = [];
  rules = [];
  about = {};
  settings = { high_risk_share: 0.1 };
  job = null; // the id of the job that this plan started from
  earlier = {}; // that job's request
  keepsFollowUp = true; // that job's, which the console has no fields for
  lacking = []; // that job's columns which this data set has not

  #positives = new Map(); // by column

  constructor(dataset) {
    this.dataset = dataset;
  }

  /** The choices of an earlier job, for the columns that this data set has too. */
  static from(dataset, { id, request }) {
    const plan = new Plan(dataset);
    const known = new Set(dataset.columns.map(({ name }) => name));
    const named = {
      input: request.inputs,
      later: request.extra_tasks,
      outcome: [request.outcome],
      label: request.labels?.map(({ column }) => column) ?? [request.label],
      id: [request.id_column],
    };
    function has(name) {
      if (name != null && !known.has(name)) plan.lacking.push(name);
      return known.has(name);
    }
    for (const [mark, names] of Object.entries(named)) {
      for (const name of names?.filter(has) ?? []) plan.marks.set(name, mark);
    }
    const {
      model,
      method,
      base,
      low_risk_rate,
      high_risk_share = 0.1,
      trials,
      dimensions,
    } = request;
    plan.settings = { model, method, base, low_risk_rate, high_risk_share, trials, dimensions };
    for (const key of ["group_column", "time_column"]) {
      if (has(request[key])) plan.settings[key] = request[key];
    }
    has(request.follow_up?.column);
    for (const { column } of request.baselines ?? []) has(column);
    Object.assign(plan, {
      goal: request.kind,
      job: id,
      earlier: request,
      about: { ...request.about },
      meanings: new Map(Object.entries(request.columns ?? {})),

      subgroups: new Set(request.subgroups?.filter(has)),
      exclude: structuredClone(request.exclude.filter(({ column }) => has(column))),
      rules: structuredClone(request.rules ?? []),
    });
    for (const value of request.positive ?? []) plan.positive.add(String(value));
    return plan;
  }

  get kind() {
    return (
      this.goal ?? (this.named("label").length && !this.named("outcome").length ? "ldr" : "risk")
    );
  }

  /** The column whose values `positive` chooses among. */
  get target() {
    const [name] = this.named(this.kind === "transfer" ? "label" : "outcome");
    return this.dataset.columns.find((column) => column.name === name);
  }

  markOf(name) {
    return this.marks.get(name) ?? "unused";
  }

  named(mark) {
    return this.dataset.columns
      .map(({ name }) => name)
      .filter((name) => this.markOf(name) === mark);
  }

  /** The target's values that are the event. */
  get positive() {
    const name = this.target?.name;
    if (!this.#positives.has(name)) this.#positives.set(name, new Set());
    return this.#positives.get(name);
  }

  // Leave other columns alone: arrow keys select each mark in passing, and would clear theirs.
  mark(names, mark) {
    for (const name of names) this.marks.set(name, mark);
  }

  /** What must still be marked, in words; or null. */
  get unfinished() {
    const { needs, single } = GOALS.get(this.kind);
    const quoted = (mark) => `“${MARKS.get(mark)}”`;
    const lacking = needs.filter((mark) => !this.named(mark).length);
    if (lacking.length) return `Mark a column as ${lacking.map(quoted).join(", and one as ")}.`;
    const repeated = single.find((mark) => this.named(mark).length > 1);
    return repeated
      ? `Mark only one of these as ${quoted(repeated)}: ${this.named(repeated).join(", ")}.`
      : null;
  }

  get request() {
    const { kind, settings } = this;
    const { uses, methods } = GOALS.get(kind);
    const method = methods.includes(settings.method) ? settings.method : methods[0];
    const used = new Set(uses.flatMap((mark) => this.named(mark)));
    const weights = new Map(this.earlier.labels?.map(({ column, weight }) => [column, weight]));
    const inputs = {
      inputs: this.named("input"),
      method,
      categorical: this.earlier.categorical?.filter((name) => used.has(name)),
      texts: this.earlier.texts?.filter((name) => this.named("input").includes(name)),
    };
    const cohort = {
      ...inputs,
      outcome: this.named("outcome")[0],
      positive: [...this.positive],
      extra_tasks: this.named("later"),
      time_column: settings.time_column,
      follow_up: (this.keepsFollowUp && this.earlier.follow_up) || undefined,
    };
    const described = [...this.meanings].filter(([name]) => kind === "transfer" || used.has(name));
    const ranker = {
      model: settings.model,
      low_risk_rate: settings.low_risk_rate,
      high_risk_share: settings.high_risk_share,
      about: this.about,
      columns: Object.fromEntries(described),
    };
    const baselines = this.earlier.baselines?.filter(({ column }) =>
      this.dataset.columns.some(({ name }) => name === column),
    );
    const own = {
      risk: { ...cohort, ...ranker, rules: this.rules, subgroups: [...this.subgroups], baselines },
      study: { ...cohort, trials: settings.trials ?? undefined },
      ldr: {
        ...inputs,
        model: settings.model,
        dimensions: settings.dimensions,
        labels: this.named("label").map((column) => ({ column, weight: weights.get(column) })),
      },
      transfer: {
        ...ranker,
        base: settings.base,
        label: this.named("label")[0],
        positive: [...this.positive],
      },
    }[kind];
    return {
      kind,
      dataset: this.dataset.id,
      id_column: this.named("id")[0],
      group_column: settings.group_column,
      exclude: this.exclude,
      ...own,
      ...this.#carried(method),
    };
  }

  #carried(method) {
    const { earlier } = this;
    if (earlier.kind !== this.kind) return {};
    const holds = (key) => key in earlier && (key !== "options" || earlier.method === method);
    return Object.fromEntries(CARRIED.filter(holds).map((key) => [key, earlier[key]]));
  }
}
