import { getAll, path } from "../app/api.js";
import { refresh } from "../app/navigation.js";
import { may } from "../app/roles.js";
import { badge, empty, pageHead } from "../ui/content.js";
import { linkButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { interval, meaning, moment, NONE, reference } from "../ui/format.js";
import { pagedTable } from "../ui/tables.js";
import { watchAliases } from "./watch.js";

export const KINDS = { risk: "Risk model", ldr: "Map", transfer: "Transferred label" };

export const isLive = ({ aliases }) => aliases.includes("live");

/** The reference to score with: the bare name for a live version, so that it follows `live`. */
export const callName = (version) => (isLive(version) ? version.name : reference(version));

export async function modelsPage({ me, signal }) {
  const all = await getAll("/v1/models");
  watchAliases(all, { signal }, refresh);
  const byName = new Map();
  for (const version of all) {
    byName.set(version.name, [...(byName.get(version.name) ?? []), version]);
  }
  const models = [...byName.values()].map((versions) => ({
    ...(versions.find(isLive) ?? versions[0]),
    versions,
  }));
  const columns = [
    {
      title: "Model",
      kind: "name",
      cell: (model) => h("a", { href: path`#/models/${reference(model)}` }, model.name),
    },
    { title: "Kind", kind: "nowrap", cell: ({ kind }) => KINDS[kind] },
    { title: "Meaning", cell: (item) => (item.about.outcome ? meaning(item) : NONE) },
    {
      title: "In use",
      kind: "nowrap",
      cell: (model) => [
        isLive(model) ? badge("live", `Version ${model.version}`) : "None",
        model.versions[0].version > model.version &&
          h("span.hint", ` ${model.versions[0].version} is newer`),
      ],
    },
    { title: "AUROC (95% interval)", kind: "number", cell: ({ auroc }) => interval(auroc) },
    { title: "Made", kind: "nowrap", cell: (model) => moment(model.created_at) },
  ];
  return h(
    "div.stack",
    pageHead("Models", "Wards use the live version of each."),
    models.length ? pagedTable("Models", columns, models) : noModels(me, "No models yet"),
  );
}

export function noModels(me, title) {
  return may(me, "train")
    ? empty(
        title,
        "Upload past patients, mark their columns and train one.",
        linkButton("Go to the data", "#/data", "primary"),
      )
    : empty(title, "Ask an analyst to train one, or an admin to let this key use it.");
}
