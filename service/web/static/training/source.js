// Copying a model's marks, and saying what came of it.

import { path } from "../app/api.js";
import { goUnlessLeft, refresh } from "../app/navigation.js";
import { isLive } from "../models/list.js";
import { conditionInWords } from "../ui/conditions.js";
import { notice, said } from "../ui/content.js";
import { button, field, group, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { reference } from "../ui/format.js";
import { attempt } from "../ui/forms.js";
import { copyJob, isEdited } from "./copying.js";
import { keep, planFor } from "./drafts.js";

const MOST_LACKING = 24;
const replaced = new WeakMap(); // by a copied plan, the one that it took the place of

export function adopt(plan) {
  const before = planFor(plan.dataset);
  if (before.marks.size) replaced.set(plan, before);
  keep(plan);
}

/** The menu never stays on a model: choosing is an act, which can be repeated. */
export function copyMenu(dataset, stored) {
  const versions = new Map(stored.versions.map((version) => [reference(version), version]));
  const options = [...versions].map(([ref, own]) => [ref, isLive(own) ? `${ref} (live)` : ref]);
  const menu = select([["", "Copy a model’s marks…"], ...options], "", {
    name: "earlier",
    "aria-label": "Copy a model’s marks",
    onchange: () => menu.value && copy(versions.get(menu.value)).then(() => (menu.value = "")),
  });
  const [busy, slot] = [h("span.row", menu), h("div.slot")];
  const copy = attempt(busy, slot, async (version) => {
    const go = goUnlessLeft();
    menu.inert = true;
    const plan = await copyJob(version.job, dataset, stored, version).finally(
      () => (menu.inert = false),
    );
    adopt(plan);
    menu.focus();
    go(path`#/data/${plan.dataset.id}/train`);
  });
  return { menu: versions.size > 0 && busy, slot };
}

/** Says where the marks came from. Its `check()` notices that they have been edited. */
export function sourceNotice(plan) {
  const element = h("div.stack.tight");
  if (!plan.source) return { element, check() {} };
  const { title, notes, caution } = plan.source;
  const state = h("strong");
  function undo() {
    keep(replaced.get(plan));
    refresh();
  }
  const check = () =>
    fill(state, `Copied from ${title}${isEdited(plan) ? ", and changed since" : ""}.`);
  check();
  fill(
    element,
    notice(
      "info",
      h(
        "div.spread",
        h("p", state, ` ${notes.join(" ")}`),
        replaced.has(plan) && button("Bring back my marks", undo),
      ),
    ),
    caution && notice("caution", said(caution)),
  );
  return { element, check };
}

/** Asks what has become of each column that the plan names and the data set has not. */
export function lackingNotice(plan) {
  const lacking = plan.lacking;
  if (!lacking.length) return null;
  const free = plan.names.map((name, place) => [String(place), name]);
  const options = [["", "Choose"], ["none", "Gone: do without it"], ...free];
  const answers = lacking.slice(0, MOST_LACKING).map((item) => [item, select(options, "")]);
  function apply() {
    for (const [{ name }, { value }] of answers)
      if (value) plan.rename(name, plan.names[value] ?? null);
    refresh();
  }
  const question = ([{ name, vital }, menu]) =>
    field(`${name} is now`, menu, vital && use(plan, name));
  const names = lacking.map(({ name }) => name).join(", ");
  return notice(
    "caution",
    `That job also used columns that this data set lacks: ${names}.`,
    h(
      "div.stack.tight.lacking",
      group("Columns that this data set lacks", h("div.fields", answers.map(question))),
      h("p", button("Apply", apply)),
    ),
  );
}

function use(plan, name) {
  const tests = (conditions, words) =>
    conditions
      .filter(({ column }) => column === name)
      .map((own) => `${words} ${conditionInWords(own)}.`);
  return [
    ...tests(plan.exclude, "Rows are left out where"),
    ...tests(plan.holdout, "Rows are held out where"),
    ...tests(plan.rules, "A patient is high where"),
    plan.markOf(name) === "time" && "It is the follow-up time.",
    plan.settings.group_column === name && "It is the patient column.",
    plan.settings.time_column === name && "It is the time column.",
  ]
    .filter(Boolean)
    .join(" ");
}
