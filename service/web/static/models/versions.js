// A model's versions side by side, and the choice of which is live.

import { call, get, getAll, path } from "../app/api.js";
import { go, refresh } from "../app/navigation.js";
import { intervalPlot } from "../charts/interval.js";
import { badge } from "../ui/content.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { interval, moment, reference } from "../ui/format.js";
import { ask } from "../ui/forms.js";
import { pagedTable } from "../ui/tables.js";
import { servedBands } from "./bands.js";
import { isLive } from "./list.js";

export async function versionsTab({ version: { name }, ref, query }) {
  const [versions, datasets] = await Promise.all([
    getAll("/v1/models", { name }),
    getAll("/v1/datasets"),
  ]);
  const live = versions.find(isLive);
  const figures = versions.map(({ auroc }) => auroc).filter(Boolean);
  const columns = [
    {
      title: "Version",
      kind: "name nowrap",
      cell: (version) =>
        h(
          "div.profile",
          h("a", { href: path`#/models/${reference(version)}` }, reference(version)),
          version.aliases.map((alias) => badge(alias === "live" ? "live" : "idle", alias)),
        ),
    },
    figures.length > 0 && {
      title: "AUROC (95% interval)",
      kind: "nowrap",
      cell: ({ auroc }) => h("div.profile", auroc && intervalPlot(auroc, figures), interval(auroc)),
    },
    {
      title: "Method",
      cell: ({ method, derived_from: parent }) => [
        method,
        parent && h("span.hint", ` from ${parent}`),
      ],
    },
    {
      title: "Data",
      cell: ({ dataset }) => datasetLink(datasets.find(({ id }) => id === dataset)),
    },
    {
      title: "Made",
      kind: "nowrap",
      cell: (version) => [moment(version.created_at), h("div.hint", version.created_by)],
    },
    {
      title: h("span.unseen", "Actions"),
      kind: "number",
      cell: (version) => actions(version, live, ref),
    },
  ];
  return [
    query.changed === "bands" &&
      servedBands(`The bands of ${ref}, in validation`, await get(path`/v1/models/${ref}/report`)),
    pagedTable("Versions", columns.filter(Boolean), versions),
    figures.length > 1 &&
      h(
        "p.hint",
        "Each figure comes from that version’s own data. To be fair to both, ",
        h("a", { href: path`#/models/${ref}/evaluate` }, "evaluate them on the same patients"),
        ".",
      ),
  ];
}

function datasetLink(dataset) {
  return dataset
    ? h("a", { href: path`#/data/${dataset.id}` }, dataset.name)
    : h("span.hint", "Not stored here");
}

function actions(version, live, shown) {
  const ref = reference(version);
  const verb = live?.version > version.version ? "Roll back to" : "Promote";
  async function move(confirm) {
    await call("PUT", path`/v1/models/${version.name}/aliases/live`, {
      json: { version: version.version, confirm },
    });
    refresh();
  }
  const promote = () =>
    move(false).catch((error) => {
      if (error.code !== "needs_confirmation") throw error;
      ask(
        {
          title: `${ref} changes what wards rely on`,
          action: "Make it live anyway",
          danger: true,
          work: () => move(true),
        },
        h(
          "ul",
          error.changes.map(({ message }) => h("li", message)),
        ),
      );
    });
  async function erase(decisions) {
    await call("DELETE", path`/v1/models/${ref}`, { query: { decisions } });
    go(ref === shown ? "#/models" : location.hash);
  }
  const remove = () =>
    erase(false).catch((error) => {
      if (error.code !== "version_has_decisions") throw error;
      ask(
        {
          title: `${ref} has recorded decisions`,
          action: "Delete them too",
          danger: true,
          work: () => erase(true),
        },
        h("p", "The record of what it said of each patient would be removed for good."),
      );
    });
  const instead = live ? `, in place of version ${live.version}` : "";
  return [
    version !== live &&
      button(
        verb.replace(" to", ""),
        () =>
          ask(
            { title: `${verb} ${ref}?`, action: "Make it live", work: promote },
            h(
              "p",
              `Every ward, board and system that asks for ${version.name} gets version ${version.version} at once${instead}.`,
            ),
          ),
        { look: "quiet", label: `${verb} ${ref}` },
      ),
    !version.aliases.length &&
      button(
        "Delete",
        () =>
          ask(
            { title: `Delete ${ref}?`, action: "Delete", danger: true, work: remove },
            h("p", "The model and its report are removed for good."),
          ),
        { look: "quiet", label: `Delete ${ref}` },
      ),
  ];
}
