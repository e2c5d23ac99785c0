// Today's patients in, a ranked list out.

import { get, getAll, path } from "../app/api.js";
import { go } from "../app/navigation.js";
import { isLive, noModels } from "../models/list.js";
import { card, notice, pageHead } from "../ui/content.js";
import { button, checkbox, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { clock, meaning, reference } from "../ui/format.js";
import { actionButton } from "../ui/forms.js";
import { downloadScores, readingNotes, scoreCases } from "./cases.js";
import { classList } from "./classes.js";
import { patientsForm } from "./patients.js";
import { rankedList } from "./ranking.js";

export async function rankPage({ me, query }) {
  const canScore = ({ actions }) => actions.includes("rank") || actions.includes("classify");
  const versions = (await getAll("/v1/models")).filter(canScore);
  if (!versions.length)
    return h(
      "div.stack",
      pageHead("Rank patients"),
      noModels(me, "No model can rank patients yet"),
    );

  const usual =
    versions.find((item) => isLive(item) && item.actions.includes("rank")) ?? versions[0];
  const version = query.model ? await get(path`/v1/models/${query.model}`) : usual;
  const ref = reference(version);
  const schema = await get(path`/v1/models/${ref}/schema`);
  const ranks = version.actions.includes("rank");
  const action = ranks ? "rank" : "classify";
  const results = h("div.stack");

  async function work(request) {
    if (ranks) request.query.explain ??= true;
    const scored = await scoreCases(ref, action, request);
    return () => {
      // A list takes the form's place; one patient's answer stands under the form, to be varied.
      source.hidden = Boolean(request.body);
      const tools = [
        source.hidden && button("Change the patients", reopen),
        actionButton("Download CSV", () => downloadScores(scored, action, request)),
      ];
      const receipt = `Scored at ${clock(scored.audit.at)} by ${ref}. Audit id ${scored.audit.id}.`;
      fill(
        results,
        ranks ? rankedList(scored, schema, tools) : classList(scored, tools),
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

  const options = [
    ["explain", checkbox("Give reasons, which slows a list of thousands", { checked: true })],
    ["monitor", checkbox("Count these patients towards drift", { checked: true })],
  ];
  const source = card(
    null,
    patientsForm(schema, {
      action: ranks ? "Rank" : "Classify",
      noun: "patient",
      work,
      clear: () => fill(results),
      options: ranks ? options : [],
    }),
  );
  const choices = versions.map((item) => [
    reference(item),
    reference(item) + (isLive(item) ? " (live)" : ""),
  ]);
  const onchange = ({ target }) => go(path`#/rank?model=${target.value}`);
  return h(
    "div.stack",
    pageHead(
      ranks ? "Rank patients" : "Classify cases",
      ranks && meaning(version.about),
      h("label.row", "Model", select(choices, ref, { name: "model", onchange })),
    ),
    !isLive(version) &&
      notice("caution", `${ref} is not the live version, so wards may see other scores.`),
    source,
    results,
  );
}
