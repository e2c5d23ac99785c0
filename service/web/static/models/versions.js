// A model's versions side by side, and the choice of which is live.

import { call, get, getAll, path } from "../app/api.js";
import { go } from "../app/navigation.js";
import { intervalPlot } from "../charts/interval.js";
import { badge } from "../ui/content.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { interval, moment, reference } from "../ui/format.js";
import { actionButton, ask } from "../ui/forms.js";
import { pagedTable } from "../ui/tables.js";
import { servedBands } from "./bands.js";
import { changeList, howMade, measuredOn, withRecalibration } from "./lineage.js";
import { isLive } from "./list.js";
import { endShadow, isShadow, promote, startShadow } from "./promotion.js";
import { retireButton } from "./retirement.js";

const ALIAS_LOOKS = new Map([
  ["live", "live"],
  ["shadow", "running"],
]);

export async function versionsTab({ version: shown, versions: listed, recording, ref, query }) {
  const [versions, datasets] = await Promise.all([
    Promise.all(listed.map(withRecalibration)),
    getAll("/v1/datasets"),
  ]);
  const standing = { live: versions.find(isLive), shadow: versions.find(isShadow), recording };
  const figures = versions.map(({ auroc }) => auroc).filter(Boolean);
  const columns = [
    {
      title: "Version",
      kind: "name",
      cell: (version) =>
        h(
          "div.row",
          h("a", { href: path`#/models/${reference(version)}` }, reference(version)),
          version.aliases.map((alias) =>
            badge((!version.retired && ALIAS_LOOKS.get(alias)) || "idle", alias),
          ),
        ),
    },
    {
      title: "How it was made",
      kind: "words",
      cell: (version) => [
        howMade(version),
        changeList(version),
        h("div.hint", `${moment(version.created_at)} by ${version.created_by}`),
      ],
    },
    figures.length > 0 && {
      title: "AUROC (95% interval)",
      kind: "nowrap",
      cell: ({ auroc }) => [h("div", interval(auroc)), auroc && intervalPlot(auroc, figures)],
    },
    { title: "Measured on", cell: (version) => measuredOn(version, datasets) },
    {
      title: h("span.unseen", "Actions"),
      cell: (version) => h("div.row.pager", actions(version, standing, ref)),
    },
  ];
  return [
    query.changed === "bands" &&
      servedBands(`The bands of ${ref}, in validation`, await get(path`/v1/models/${ref}/report`)),
    pagedTable("Versions", columns.filter(Boolean), versions),
    h(
      "div.spread",
      h(
        "p.hint",
        figures.length > 1 && [
          "Each figure comes from that version’s own data. To be fair to both, ",
          h("a", { href: path`#/models/${ref}/evaluate` }, "evaluate them on the same patients"),
          ".",
        ],
      ),
      !shown.retired && retireButton(shown),
    ),
  ];
}

function actions(version, standing, shown) {
  const { live } = standing;
  const ref = reference(version);
  const verb = live?.version > version.version ? "Roll back to" : "Promote";
  const title = `${verb} ${ref}`;
  const quiet = (label) => ({ look: "quiet", label });
  const canMove = version !== live && !version.retired;
  return [
    canMove &&
      actionButton(
        verb.replace(" to", ""),
        () => promote(version, { ...standing, title }),
        quiet(title),
      ),
    canMove &&
      !isShadow(version) &&
      version.actions.includes("rank") &&
      button("Shadow", () => startShadow(version, standing), quiet(`Shadow with ${ref}`)),
    isShadow(version) &&
      button("End trial", () => endShadow(version, standing), quiet(`End trial of ${ref}`)),
    !version.aliases.length && button("Delete", () => remove(ref, shown), quiet(`Delete ${ref}`)),
  ];
}

function remove(ref, shown) {
  async function erase(decisions) {
    await call("DELETE", path`/v1/models/${ref}`, { query: { decisions } });
    go(ref === shown ? "#/models" : location.hash);
  }
  const work = () =>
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
  ask(
    { title: `Delete ${ref}?`, action: "Delete", danger: true, work },
    h("p", "This version and its report are removed for good."),
  );
}
