// Every page, the least role that may open it, and its place in the menu.

import { auditPage } from "../admin/audit.js";
import { keysPage } from "../admin/keys.js";
import { boardSetupPage } from "../board/setup.js";
import { wallPage } from "../board/wall.js";
import { datasetPage } from "../data/dataset.js";
import { datasetsPage } from "../data/list.js";
import { jobPage } from "../jobs/job.js";
import { jobsPage } from "../jobs/list.js";
import { modelsPage } from "../models/list.js";
import { modelPage } from "../models/model.js";
import { alertsPage, alertTally } from "../record/alerts.js";
import { decisionsPage } from "../record/decisions.js";
import { rankPage } from "../scoring/rank.js";

// By the first step of the address. `item` is the page for an address with further steps, and
// `mark` gives an element to stand beside the title in the menu.
export const SECTIONS = new Map([
  ["rank", { group: "Use", title: "Rank patients", role: "score", page: rankPage }],
  [
    "board",
    { group: "Use", title: "Triage board", role: "score", page: boardSetupPage, item: wallPage },
  ],
  ["models", { group: "Use", title: "Models", role: "score", page: modelsPage, item: modelPage }],
  ["data", { group: "Build", title: "Data", role: "train", page: datasetsPage, item: datasetPage }],
  ["jobs", { group: "Build", title: "Jobs", role: "train", page: jobsPage, item: jobPage }],
  [
    "alerts",
    { group: "Review", title: "Alerts", role: "train", page: alertsPage, mark: alertTally },
  ],
  ["decisions", { group: "Review", title: "Decisions", role: "train", page: decisionsPage }],
  ["keys", { group: "Administer", title: "Keys", role: "admin", page: keysPage }],
  ["audit", { group: "Administer", title: "Audit log", role: "admin", page: auditPage }],
]);
