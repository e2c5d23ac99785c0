// Each data set's plan, kept in the tab's storage so that it outlasts a reload.

import { Plan } from "./plan.js";

const PREFIX = "wardrank.plan.";
const IDENTIFYING_SHARE = 0.5; // of the rows, for a column's distinct values
const plans = new Map();

// A session that merely ran out has a reason in `detail`, and its user will be back.
addEventListener("signedout", ({ detail }) => {
  const keys = Object.keys(sessionStorage).filter((key) => key.startsWith(PREFIX));
  if (!detail) for (const key of keys) sessionStorage.removeItem(key);
});

export function planFor(dataset) {
  if (!plans.has(dataset.id)) {
    const choices = JSON.parse(sessionStorage.getItem(PREFIX + dataset.id), revive);
    plans.set(dataset.id, new Plan(dataset, choices));
  }
  return plans.get(dataset.id);
}

export function keep(plan) {
  const { dataset, ...choices } = plan;
  plans.set(dataset.id, plan);
  for (const key of ["exclude", "holdout", "rules"]) {
    choices[key] = plan[key].map((condition) => withoutPatients(condition, plan));
  }
  try {
    sessionStorage.setItem(PREFIX + dataset.id, JSON.stringify(choices, flatten));
  } catch {
    sessionStorage.removeItem(PREFIX + dataset.id); // It is full, and an old plan would mislead.
  }
}

/** Keeps `plan` after whatever is done inside `element`, and then calls `kept`. */
export function keeping(plan, element, kept) {
  for (const name of ["input", "change", "click"]) {
    element.addEventListener(name, () => {
      if (plans.get(plan.dataset.id) !== plan) return; // Another has been copied over it.
      keep(plan);
      kept?.();
    });
  }
  return element;
}

/** Starts a corrected data set with the marks that were made before the correction. */
export function carryOver(from, to) {
  const plan = new Plan(to, structuredClone({ ...planFor(from) }));
  keep(plan);
}

export function forget({ id }) {
  plans.delete(id);
  sessionStorage.removeItem(PREFIX + id);
}

/** A condition that may list patients one by one is stored without its values. */
function withoutPatients(condition, plan) {
  const isSafe = !condition.in?.length || !mayIdentify(condition.column, plan);
  return isSafe ? condition : { ...condition, in: [], withheld: true };
}

function mayIdentify(name, plan) {
  const column = plan.dataset.columns.find((own) => own.name === name);
  const keys = [plan.settings.group_column, ...plan.readings.tables.map(({ key }) => key)];
  if (!column || plan.markOf(name) === "id" || keys.includes(name)) return true;
  const { min, max, distinct } = column.profile;
  const values = { number: max - min, category: distinct }[column.type] ?? Infinity;
  return values > Math.min(100, IDENTIFYING_SHARE * plan.dataset.rows);
}

function flatten(_, value) {
  if (value instanceof Map) return { map: [...value] };
  return value instanceof Set ? { set: [...value] } : value;
}

function revive(_, value) {
  if (Array.isArray(value?.map)) return new Map(value.map);
  return Array.isArray(value?.set) ? new Set(value.set) : value;
}
