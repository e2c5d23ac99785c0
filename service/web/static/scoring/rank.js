// Today's patients in, a ranked list out.

import { get, getAll, path } from "../app/api.js";
import { go } from "../app/navigation.js";
import { callName, isLive, noModels } from "../models/list.js";
import { watchAliases } from "../models/watch.js";
import { card, notice, pageHead } from "../ui/content.js";
import { button, checkbox, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { clock, meaning, reference } from "../ui/format.js";
import { labelsOf, readingNotes, scoreCases } from "./cases.js";
import { classList } from "./classes.js";
import { keeper, patientsForm } from "./patients.js";
import { rankedList } from "./ranking.js";
import { repeatedWords, unnamedRemark } from "./remarks.js";
import { SILENT, standsAlone } from "./trial.js";

const RECORDED = "Recorded for the silent trial: each patient who has an id. No score is shown.";

// What was typed, on its way from one model's page to the next. Any other visit starts empty.
let carried = null;

const ranks = ({ actions }) => actions.includes("rank");
const canScore = (version) => ranks(version) || version.actions.includes("classify");

export async function rankPage({ me, query, signal }) {
  const kept = carried ?? keeper();
  carried = null;
  const all = await getAll("/v1/models");
  const versions = all.filter(canScore);
  if (!versions.length)
    return h(
      "div.stack",
      pageHead("Rank patients"),
      noModels(me, "No model can rank patients yet"),
    );

  // A name or an alias follows promotions; a version number does not.
  const asked = query.model || usualChoice(versions);
  const [head, standing, results] = [h("div"), h("div", { role: "status" }), h("div.stack")];
  const source = card(null);
  let [version, schema, form] = [null, null, null];

  // By its bare name, as every other caller asks, a model in a silent trial gives no scores.
  const isSilent = () =>
    schema.silent_trial && [version.name, `${version.name}@live`].includes(asked);

  async function show(found, listed) {
    const replaced = version && reference(version) !== reference(found) && version;
    if (!found.isGone) schema = await get(path`/v1/models/${reference(found)}/schema`);
    version = found;
    if (replaced || isSilent() || version.isGone) withdraw();
    const needed = formKey(schema, found);
    if (needed !== form)
      fill(source, casesForm(schema, found, { work, clear: () => fill(results), kept }));
    form = needed;
    fill(head, heading(version, listed.filter(canScore), isSilent(), change));
    fill(
      standing,
      replaced &&
        notice(
          "caution",
          `${reference(version)} has replaced ${reference(replaced)}. Score the patients again.`,
        ),
      status(version, schema, isSilent()),
    );
  }

  function change(model) {
    carried = kept;
    go(path`#/rank?model=${model}`);
  }

  function withdraw() {
    fill(results);
    source.hidden = false;
  }

  const look = watchAliases(all, { signal }, (latest) => {
    const found = called(asked, latest);
    const own = latest.find((item) => reference(item) === reference(version));
    return show(found ?? own ?? { ...version, aliases: [], isGone: true }, latest);
  });

  async function work(request) {
    const typedFor = form;
    await look();
    if (form !== typedFor) return () => {};
    const [ref, action] = [reference(version), ranks(version) ? "rank" : "classify"];
    if (action === "rank") request.query.explain ??= true;
    const scored = await scoreCases(isSilent() ? asked : ref, action, request).catch((error) =>
      error.code === "silent_trial" ? null : Promise.reject(error),
    );
    if (!scored) return () => fill(results, h("div.notice.good", { role: "status" }, RECORDED));
    return () => ref === reference(version) && present(scored, request);
  }

  function present(scored, request) {
    if (isLive(version)) fill(standing);
    // A list replaces the form. One patient's result goes under it, so that values can be changed.
    const isList = (source.hidden = Boolean(request.body));
    const way = source.firstChild.way();
    const back =
      (step) =>
      (...parameters) => {
        source.hidden = false;
        step(...parameters);
      };
    if (!isList) scored.cases[0].name = "This patient";
    const [top, ...rest] = (ranks(version) ? rankedList : classList)(scored, schema, {
      tools: isList && button("Change the patients", back(way.focus)),
      mend: back((item, column) => way.mend(item, column, scored.cases.length)),
    });
    const repeated = repeatedWords(scored);
    const { audit, model } = scored;
    fill(
      results,
      top,
      isList &&
        unnamedRemark(scored, request.query.id_column || schema.id_column, back(way.chooseId)),
      repeated && notice("caution", repeated),
      readingNotes(scored, labelsOf(schema)),
      rest,
      h("p.hint", `Scored at ${clock(audit.at)} by ${reference(model)}. Audit id ${audit.id}.`),
    );
    results.querySelector("h2").focus();
  }

  await show(called(asked, all) ?? (await get(path`/v1/models/${asked}`)), all);
  return h("div.stack", h("div.stack.tight", head, standing), source, results);
}

function usualChoice(versions) {
  const live = versions.find((item) => isLive(item) && ranks(item));
  const named = live ?? versions.find((item) => standsAlone(item, versions));
  return named?.name ?? callName(versions[0]);
}

/** The version that a reference means. With nothing live, a bare name means the shadow. */
function called(asked, versions) {
  const [name, tag = "live"] = asked.split("@");
  const own = versions.filter((item) => item.name === name);
  return (
    own.find(({ version, aliases }) => [String(version), ...aliases].includes(tag)) ??
    own.find((item) => tag === "live" && standsAlone(item, own))
  );
}

function status(version, schema, isSilent) {
  const ref = reference(version);
  if (version.isGone || version.retired)
    return notice("caution", `${ref} has been retired or deleted, and scores nobody.`);
  if (isSilent) return notice("info", `${version.name} is in a silent trial. ${SILENT}`);
  if (schema.silent_trial)
    return notice(
      "caution",
      `${ref} is in a silent trial. Chosen by number, it shows its scores: acting on them would spoil the trial.`,
    );
  return (
    !isLive(version) &&
    notice("caution", `${ref} is not the live version, so wards may see other scores.`)
  );
}

/** A key that is equal for two versions that read the same inputs in the same way. */
function formKey({ id_column: id, inputs, timeline }, version) {
  const fields = inputs.map(({ name, type, label, unit, categories, values }) => [
    [name, type, label, unit],
    [categories, values],
  ]);
  return JSON.stringify([ranks(version), id, fields, timeline]);
}

function casesForm(schema, version, { work, clear, kept }) {
  const options = [
    ["explain", "Give reasons, which slows a list of thousands"],
    ["monitor", "Count these patients towards drift"],
  ].map(([name, label]) => [name, kept(name, () => checkbox(label, { checked: true }))]);
  return patientsForm(schema, {
    action: ranks(version) ? "Rank" : "Classify",
    noun: "patient",
    work,
    clear,
    kept,
    options: ranks(version) ? options : [],
  });
}

function heading(version, versions, isSilent, change) {
  const trials = versions.filter((item) => standsAlone(item, versions));
  const choices = new Map([
    ...trials.map(({ name }) => [name, `${name} (silent trial)`]),
    ...versions.map((item) => [callName(item), reference(item) + (isLive(item) ? " (live)" : "")]),
  ]);
  const chosen = isSilent ? version.name : callName(version);
  // Otherwise the menu would name another model over this one's form.
  if (!choices.has(chosen)) choices.set(chosen, reference(version));
  const choice = select([...choices], chosen, {
    name: "model",
    onchange: ({ target }) => change(target.value),
  });
  return pageHead(
    ranks(version) ? "Rank patients" : "Classify cases",
    ranks(version) && meaning(version),
    h("label.row", "Model", choice),
  );
}
