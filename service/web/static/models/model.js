// One version of a model, with the tabs that suit it and the caller.

import { get, getAll, path, send } from "../app/api.js";
import { refresh } from "../app/navigation.js";
import { may } from "../app/roles.js";
import { badge, failure, notice, pageHead, tabs } from "../ui/content.js";
import { button, linkButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { meaning, moment, reference } from "../ui/format.js";
import { bandsTab } from "./bands.js";
import { driftTab } from "./drift.js";
import { evaluationTab } from "./evaluation.js";
import { reportFrame } from "./frame.js";
import { inputsTab } from "./inputs.js";
import { callName, isLive, KINDS } from "./list.js";
import { mapTab } from "./map.js";
import { versionsTab } from "./versions.js";
import { watchAliases } from "./watch.js";

const TABS = [
  { name: "report", title: "Report", role: "train", build: reportTab },
  { name: "versions", title: "Versions", role: "train", build: versionsTab },
  { name: "bands", title: "Bands", role: "train", action: "rank", build: bandsTab },
  { name: "evaluate", title: "Evaluate", role: "train", action: "rank", build: evaluationTab },
  { name: "drift", title: "Drift", role: "train", action: "rank", build: driftTab },
  { name: "map", title: "Map", role: "train", action: "embed", build: mapTab },
  { name: "inputs", title: "Inputs", role: "score", build: inputsTab },
];

export async function modelPage({ me, steps: [named, name], query, signal }) {
  const siblings = { name: named.split("@")[0] };
  const versions = await getAll("/v1/models", siblings);
  const version = await get(path`/v1/models/${named}`);
  const ref = reference(version);
  const offered = TABS.filter(
    ({ role, action }) => may(me, role) && (!action || version.actions.includes(action)),
  );
  const tab = offered.find((item) => item.name === name) ?? offered[0];
  const address = (item) => path`#/models/${ref}/${item.name}`;
  const head = h("div.stack.tight", heading(version));
  // The tab may hold a half-filled form, so it is not redrawn unasked.
  watchAliases(versions, { query: siblings, signal }, (latest) => {
    const live = latest.find(isLive);
    const news = `Since this page was opened, this model’s aliases have moved. ${live ? reference(live) : "No version"} is live.`;
    fill(
      head,
      heading({
        ...version,
        aliases: latest.find((item) => reference(item) === ref)?.aliases ?? [],
      }),
      notice("caution", news, " ", button("Show it afresh", refresh)),
    );
  });
  return h(
    "div.stack",
    head,
    tabs(
      offered.map((item) => [address(item), item.title]),
      address(tab),
    ),
    await tab.build({ version, ref, query, signal }).catch(failure),
  );
}

function heading(version) {
  const ranks = version.actions.includes("rank");
  const what = version.about.outcome ? meaning(version) : KINDS[version.kind];
  return pageHead(
    reference(version),
    [
      isLive(version) ? badge("live") : badge("idle", "Not live"),
      ` ${what}. Made ${moment(version.created_at)} by ${version.created_by}.`,
    ],
    (ranks || version.actions.includes("classify")) &&
      linkButton(
        ranks ? "Rank patients" : "Classify cases",
        path`#/rank?model=${callName(version)}`,
        "primary",
      ),
  );
}

async function reportTab({ ref }) {
  const reply = await send("GET", path`/v1/models/${ref}/report.html`);
  return reportFrame(await reply.text(), ref);
}
