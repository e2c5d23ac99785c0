// One version of a model, with the tabs that suit it and the caller.

import { get, getAll, path, send } from "../app/api.js";
import { refresh } from "../app/navigation.js";
import { may } from "../app/roles.js";
import { mappingTab } from "../mapping/tab.js";
import { alertNotice, openAlerts } from "../record/alerts.js";
import { performanceTab } from "../record/performance.js";
import { recordTab } from "../record/recording.js";
import { badge, failure, notice, pageHead, tabs } from "../ui/content.js";
import { button, linkButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { meaning, moment, reference } from "../ui/format.js";
import { bandsTab } from "./bands.js";
import { driftTab } from "./drift.js";
import { evaluationTab } from "./evaluation.js";
import { filesTab } from "./files.js";
import { reportFrame } from "./frame.js";
import { inputsTab } from "./inputs.js";
import { howMade } from "./lineage.js";
import { callName, isLive, KINDS } from "./list.js";
import { mapTab } from "./map.js";
import { isShadow } from "./promotion.js";
import { retiredNotice } from "./retirement.js";
import { versionsTab } from "./versions.js";
import { watchAliases } from "./watch.js";

const TABS = [
  { name: "report", title: "Report", role: "train", build: reportTab },
  { name: "versions", title: "Versions", role: "train", build: versionsTab },
  { name: "bands", title: "Bands", role: "train", action: "rank", build: bandsTab },
  { name: "evaluate", title: "Evaluate", role: "train", action: "rank", build: evaluationTab },
  { name: "record", title: "Record", role: "train", build: recordTab },
  {
    name: "performance",
    title: "Performance",
    role: "train",
    action: "rank",
    build: performanceTab,
  },
  { name: "drift", title: "Drift", role: "train", action: "rank", build: driftTab },
  { name: "map", title: "Map", role: "train", action: "embed", build: mapTab },
  { name: "fhir", title: "FHIR", role: "train", action: "rank", build: mappingTab },
  { name: "inputs", title: "Inputs", role: "score", build: inputsTab },
  { name: "files", title: "Files", role: "train", build: filesTab },
];

export async function modelPage({ me, steps: [named, name], query, signal }) {
  const siblings = { name: named.split("@")[0] };
  const [versions, recordings, alerts] = await Promise.all([
    getAll("/v1/models", siblings),
    may(me, "train") ? getAll("/v1/recordings") : [],
    may(me, "train") ? openAlerts() : [],
  ]);
  const [recording] = recordings.filter(({ model }) => model === siblings.name);
  // A bare name means the live version, and a silent trial has none.
  const instead =
    named === siblings.name && !versions.some(isLive) && (versions.find(isShadow) ?? versions[0]);
  const version = await get(path`/v1/models/${instead ? reference(instead) : named}`);
  const ref = reference(version);
  const offered = TABS.filter(
    ({ role, action }) => may(me, role) && (!action || version.actions.includes(action)),
  );
  const tab = offered.find((item) => item.name === name) ?? offered[0];
  const address = (item) => path`#/models/${ref}/${item.name}`;
  const head = h("div.stack.tight", heading(version, versions));
  // The tab may hold a half-filled form, so it is not redrawn unasked.
  watchAliases(versions, { query: siblings, signal }, (latest) => {
    const live = latest.find(isLive);
    const own = latest.find((item) => reference(item) === ref) ?? { ...version, aliases: [] };
    const news = own.retired
      ? "this model has been retired."
      : `the versions in use have changed. ${live ? reference(live) : "No version"} is live.`;
    fill(
      head,
      heading(own, latest),
      notice("caution", `Since this page was opened, ${news} `, button("Show it afresh", refresh)),
    );
  });
  return h(
    "div.stack",
    head,
    version.retired && retiredNotice(version, me),
    alerts.filter(({ model }) => model === version.name).map(alertNotice),
    tabs(
      offered.map((item) => [address(item), item.title]),
      address(tab),
    ),
    await tab.build({ me, version, versions, recording, ref, query, signal }).catch(failure),
  );
}

function standing(version, versions) {
  if (version.retired) return badge("idle", "Retired");
  if (isLive(version)) return badge("live");
  if (!isShadow(version)) return badge("idle", "Not live");
  return badge("running", versions.some(isLive) ? "Shadow" : "Silent trial");
}

function heading(version, versions) {
  const ranks = version.actions.includes("rank");
  const what = version.about.outcome ? meaning(version) : KINDS[version.kind];
  return pageHead(
    reference(version),
    [
      standing(version, versions),
      ` ${what}. ${howMade(version)}. Added ${moment(version.created_at)} by ${version.created_by}.`,
    ],
    !version.retired &&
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
