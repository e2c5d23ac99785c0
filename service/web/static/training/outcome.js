// What the outcome is: its values that are the event, and its follow-up.

import { get, path } from "../app/api.js";
import { valuesInBrief } from "../data/profile.js";
import { failure, notice } from "../ui/content.js";
import { checkbox, field, group, input, listOf, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count, counted } from "../ui/format.js";
import { numberFault, numberOf } from "../ui/numbers.js";

export const UNITS = ["hours", "days", "months", "years"];
const ORDER = new Intl.Collator("en", { numeric: true });
const fetched = new Map(); // by data set and column, since the panel is drawn at every mark

function valuesOf({ id }, column) {
  const key = `${id}/${column}`;
  if (!fetched.has(key)) {
    fetched.set(key, get(path`/v1/datasets/${id}/values`, { column }));
    fetched.get(key).catch(() => fetched.delete(key));
  }
  return fetched.get(key);
}

export function outcomeFields(plan) {
  const hasTime = plan.kind === "risk" && plan.named("time").length > 0;
  return [eventFields(plan, plan.target, hasTime), hasTime && followUpFields(plan)];
}

/** The values are ticked and never typed, so that no slip can choose other patients. */
export function eventFields(plan, target, hasTime) {
  const values = h("div.stack", h("p.hint", `Counting the values of ${target}…`));
  valuesOf(plan.dataset, target).then(
    (found) => fill(values, valueFields(plan, target, found, hasTime)),
    (error) => fill(values, failure(error)),
  );
  return values;
}

function valueFields(plan, name, found, hasTime) {
  const label = plan.labels.get(name) ?? name;
  const words = plan.dataset.columns.find((column) => column.name === name).values;
  const isNeeded = plan.kind !== "transfer";
  const usual = isNeeded && found.usual_positive ? [found.usual_positive] : [];
  const total = h("p.hint", { role: "status" });
  function sum(chosen) {
    const rows = found.values.filter(({ value }) => chosen.includes(value));
    const events = rows.reduce((sum, item) => sum + item.count, 0);
    const blank = found.missing ? ` ${count(found.missing)} have no value.` : "";
    fill(
      total,
      h("strong", counted(events, "event")),
      ` in ${counted(plan.dataset.rows, "row")}, before any are left out.${blank}`,
    );
  }
  const spelt = (chosen) => [...chosen].map((own) => asListed(own, found.values));
  const positive = spelt(plan.positives.get(name) ?? usual);
  sum(positive);
  const events = valueBoxes(found.values, words, positive, isNeeded, (chosen) => {
    plan.positives.set(name, new Set(chosen));
    sum(chosen);
  });
  const rivals = spelt(plan.competing.get(name) ?? []);
  const compete = (chosen) => plan.competing.set(name, new Set(chosen));
  return [
    group(`Values of ${label} that are the event`, events, total),
    found.distinct > found.values.length &&
      notice(
        "caution",
        `${label} has ${count(found.distinct)} values, and only the commonest are offered. Add a yes/no column to the file.`,
      ),
    hasTime &&
      group(
        "Competing events",
        valueBoxes(found.values, words, rivals, false, compete),
        h(
          "p.hint",
          "Ends after which the event cannot happen, such as death. Any other value means that the patient was last seen without it.",
        ),
      ),
  ];
}

/** A copied value that this data set has not is offered too, so that it can be seen and removed. */
function valueBoxes(values, words, chosen, isNeeded, changed) {
  const strange = chosen.filter((own) => !values.some(({ value }) => own === value));
  const items = [
    ...strange.map((value) => ({ value })),
    ...values.toSorted((a, b) => ORDER.compare(a.value, b.value)),
  ];
  const boxes = items.map(({ value, count: rows }) => {
    const meaning = Object.hasOwn(words, value) ? ` = ${words[value]}` : "";
    const size = rows ? counted(rows, "row") : "not in this data set";
    return checkbox([`${value}${meaning} `, h("span.hint", `(${size})`)], {
      checked: chosen.includes(value),
    });
  });
  const ticked = () => items.filter((_, k) => boxes[k].control.checked).map(({ value }) => value);
  function check() {
    const isLacking = isNeeded && !ticked().length;
    boxes[0]?.control.setCustomValidity(isLacking ? "Tick the values that are the event." : "");
  }
  function onchange() {
    check();
    changed(ticked());
  }
  check();
  return h("div.choices", { onchange }, boxes);
}

/** The listed value that a copied one stands for: that spelling in any case, or else that number. */
function asListed(chosen, values) {
  const texts = values.map(({ value }) => value);
  return (
    texts.find((text) => text.toLowerCase() === String(chosen).toLowerCase()) ??
    texts.find((text) => Number(text) === Number(chosen)) ??
    chosen
  );
}

function followUpFields({ followUp, dataset, marks }) {
  const column = dataset.columns.find(({ name }) => marks.get(name) === "time");
  const unit = select([["", "Choose"], ...UNITS], followUp.unit, {
    required: true,
    onchange: () => (followUp.unit = unit.value || null),
  });
  const horizons = input({ required: true, value: followUp.horizons.join("; "), oninput });
  function oninput() {
    const typed = listOf(horizons.value);
    const numbers = typed.map(numberOf);
    const rise = numbers.every((number, k) => number > (numbers[k - 1] ?? 0));
    const fault = typed.some(numberFault) || !rise || typed.length > 10;
    horizons.setCustomValidity(fault ? "Type up to ten rising numbers, such as 30; 90; 365." : "");
    followUp.horizons = fault ? [] : numbers;
  }
  return [
    field("Unit of time", unit, `Of ${column.name}, which holds ${valuesInBrief(column)}.`),
    field(
      "Horizons",
      horizons,
      "Set apart by semicolons: 30; 365. The first gives the rank and the band.",
    ),
  ];
}
