// Today's patients in, a ranked list out.

import { get, getAll, path } from "../app/api.js";
import { go } from "../app/navigation.js";
import { callName, isLive, noModels } from "../models/list.js";
import { watchAliases } from "../models/watch.js";
import { card, notice, pageHead } from "../ui/content.js";
import { button, checkbox, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { clock, meaning, reference } from "../ui/format.js";
import { actionButton } from "../ui/forms.js";
import { downloadScores, readingNotes, scoreCases } from "./cases.js";
import { classList } from "./classes.js";
import { patientsForm } from "./patients.js";
import { rankedList } from "./ranking.js";

const ranks = ({ actions }) => actions.includes("rank");
const canScore = (version) => ranks(version) || version.actions.includes("classify");

export async function rankPage({ me, query, signal }) {
  const all = await getAll("/v1/models");
  const versions = all.filter(canScore);
  if (!versions.length)
    return h(
      "div.stack",
      pageHead("Rank patients"),
      noModels(me, "No model can rank patients yet"),
    );

  // A name or an alias follows promotions; a version number does not.
  const asked =
    query.model || callName(versions.find((item) => isLive(item) && ranks(item)) ?? versions[0]);
  const [head, standing, results] = [h("div"), h("div", { role: "status" }), h("div.stack")];
  const source = card(null);
  let [version, schema, form] = [null, null, null];

  async function show(found, listed) {
    const replaced = version && reference(version) !== reference(found) && version;
    if (!version || replaced) {
      schema = await get(path`/v1/models/${reference(found)}/schema`);
      withdraw();
      // What was typed is kept, unless it was typed for other inputs.
      const needed = formKey(schema, found);
      if (needed !== form)
        fill(
          source,
          casesForm(schema, found, work, () => fill(results)),
        );
      form = needed;
    }
    version = found;
    fill(head, heading(version, listed.filter(canScore)));
    const ref = reference(version);
    fill(
      standing,
      replaced &&
        notice("caution", `${ref} has replaced ${reference(replaced)}. Score the patients again.`),
      !isLive(version) &&
        notice("caution", `${ref} is not the live version, so wards may see other scores.`),
    );
  }

  function withdraw() {
    fill(results);
    source.hidden = false;
  }

  const look = watchAliases(all, { signal }, (latest) => {
    const found = latest.find((item) => isCalled(item, asked));
    const own = latest.find((item) => reference(item) === reference(version));
    return show(found ?? own ?? { ...version, aliases: [] }, latest);
  });

  async function work(request) {
    const typedFor = form;
    await look();
    if (form !== typedFor) return () => {};
    const [ref, action] = [reference(version), ranks(version) ? "rank" : "classify"];
    if (action === "rank") request.query.explain ??= true;
    const scored = await scoreCases(ref, action, request);
    return () => {
      if (ref !== reference(version)) return;
      if (isLive(version)) fill(standing);
      // A list replaces the form. One patient's result goes under it, so that values can be changed.
      source.hidden = Boolean(request.body);
      const tools = [
        source.hidden && button("Change the patients", reopen),
        actionButton("Download CSV", () => downloadScores(scored, action, request)),
      ];
      const receipt = `Scored at ${clock(scored.audit.at)} by ${ref}. Audit id ${scored.audit.id}.`;
      fill(
        results,
        action === "rank" ? rankedList(scored, schema, tools) : classList(scored, tools),
        readingNotes(scored),
        h("p.hint", receipt),
      );
      results.querySelector("h2").focus();
    };
  }

  function reopen() {
    source.hidden = false;
    source.querySelector("textarea").focus();
  }

  const listed = all.find((item) => isCalled(item, asked));
  await show(listed ?? (await get(path`/v1/models/${asked}`)), all);
  return h("div.stack", h("div.stack.tight", head, standing), source, results);
}

function isCalled({ name, version, aliases }, asked) {
  const [own, tag = "live"] = asked.split("@");
  return own === name && [String(version), ...aliases].includes(tag);
}

/** A key that is equal for two versions that read the same inputs in the same way. */
function formKey({ id_column: id, inputs, timeline }, version) {
  const fields = inputs.map(({ name, type, label, unit, categories, values }) => [
    [name, type, label, unit],
    [categories, values],
  ]);
  return JSON.stringify([ranks(version), id, fields, timeline]);
}

function casesForm(schema, version, work, clear) {
  const options = [
    ["explain", checkbox("Give reasons, which slows a list of thousands", { checked: true })],
    ["monitor", checkbox("Count these patients towards drift", { checked: true })],
  ];
  return patientsForm(schema, {
    action: ranks(version) ? "Rank" : "Classify",
    noun: "patient",
    work,
    clear,
    options: ranks(version) ? options : [],
  });
}

function heading(version, versions) {
  const choices = versions.map((item) => [
    callName(item),
    reference(item) + (isLive(item) ? " (live)" : ""),
  ]);
  const onchange = ({ target }) => go(path`#/rank?model=${target.value}`);
  return pageHead(
    ranks(version) ? "Rank patients" : "Classify cases",
    ranks(version) && meaning(version),
    h("label.row", "Model", select(choices, callName(version), { name: "model", onchange })),
  );
}
