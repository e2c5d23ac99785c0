import { getAll, path } from "../app/api.js";
import { refresh } from "../app/navigation.js";
import { may } from "../app/roles.js";
import { openAlerts } from "../record/alerts.js";
import { badge, disclosure, empty, pageHead } from "../ui/content.js";
import { button, linkButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { counted, interval, meaning, moment, NONE, reference } from "../ui/format.js";
import { pagedTable } from "../ui/tables.js";
import { importVersion } from "./files.js";
import { isShadow } from "./promotion.js";
import { watchAliases } from "./watch.js";

export const KINDS = { risk: "Risk model", ldr: "Map", transfer: "Transferred label" };

export const isLive = ({ aliases }) => aliases.includes("live");

/** The reference to score with: the bare name for a live version, so that it follows `live`. */
export const callName = (version) => (isLive(version) ? version.name : reference(version));

export async function modelsPage({ me, signal }) {
  const query = { retired: may(me, "train") };
  const [all, alerts] = await Promise.all([
    getAll("/v1/models", query),
    may(me, "train") ? openAlerts() : [],
  ]);
  watchAliases(all, { query, signal }, refresh);
  const byName = new Map();
  for (const version of all) {
    byName.set(version.name, [...(byName.get(version.name) ?? []), version]);
  }
  const models = [...byName.values()].map((versions) => ({
    ...(versions.find(isLive) ?? versions.find(isShadow) ?? versions[0]),
    versions,
  }));
  const columns = [
    {
      title: "Model",
      kind: "name",
      cell(model) {
        const open = alerts.filter((alert) => alert.model === model.name).length;
        return h(
          "div.row",
          h("a", { href: path`#/models/${reference(model)}` }, model.name),
          open > 0 && badge("failed", counted(open, "alert")),
        );
      },
    },
    { title: "Kind", kind: "nowrap", cell: ({ kind }) => KINDS[kind] },
    { title: "Meaning", cell: (item) => (item.about.outcome ? meaning(item) : NONE) },
    { title: "In use", kind: "nowrap", cell: inUse },
    { title: "AUROC (95% interval)", kind: "number", cell: ({ auroc }) => interval(auroc) },
    { title: "Made", kind: "nowrap", cell: (model) => moment(model.created_at) },
  ];
  const [used, retired] = [false, true].map((side) =>
    models.filter((model) => Boolean(model.retired) === side),
  );
  return h(
    "div.stack",
    pageHead(
      "Models",
      "Wards use the live version of each.",
      may(me, "admin") && button("Import a version", importVersion),
    ),
    used.length
      ? pagedTable("Models", columns, used)
      : noModels(me, retired.length ? "No model is in use" : "No models yet"),
    retired.length > 0 &&
      disclosure(
        counted(retired.length, "retired model"),
        pagedTable("Retired models", columns, retired),
      ),
  );
}

function inUse(model) {
  const { retired, version, versions } = model;
  if (retired) return `Until ${moment(retired.at)}`;
  const shadow = versions.find(isShadow);
  if (!isLive(model)) return shadow ? badge("running", `Version ${version}, silently`) : "None";
  const other = shadow && shadow.version !== version;
  return [
    badge("live", `Version ${version}`),
    other
      ? h("span.hint", ` ${shadow.version} is its shadow`)
      : versions[0].version > version && h("span.hint", ` ${versions[0].version} is newer`),
  ];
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
