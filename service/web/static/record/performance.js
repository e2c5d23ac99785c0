// How each version has done on real patients, and what can be made from their record.

import { get, path, post, withQuery } from "../app/api.js";
import { go, goUnlessLeft } from "../app/navigation.js";
import { card, empty, said } from "../ui/content.js";
import { button, field, input, linkButton, select } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { reference } from "../ui/format.js";
import { ask, form } from "../ui/forms.js";
import { shadowFigures, versionFigures } from "./figures.js";

const DECISIONS = [
  ["first", "First decision"],
  ["last", "Last before the outcome"],
];

export async function performanceTab({ version: { name }, recording, ref, query }) {
  if (!recording) {
    return empty(
      "This model’s decisions are not recorded",
      "Live performance needs the record of what it said, and the outcomes that followed.",
      linkButton("Go to the record", path`#/models/${ref}/record`, "primary"),
    );
  }
  const rows = {
    since: query.from,
    until: query.to && dayAfter(query.to),
    decision: query.decision,
  };
  const found = await get(path`/v1/models/${name}/performance`, rows);
  return [
    period(ref, query),
    found.versions.length
      ? [
          found.shadows.map((item) => card(null, shadowFigures(name, item))),
          found.versions.map((item) => card(null, versionFigures(name, item))),
          h(
            "p.hint",
            "Brackets hold 95% intervals. It is well if the AUROC’s reaches the promised figure, and that of observed/expected holds 1; above 1, risk is understated. ",
            said(found.notes.join(" ")),
          ),
          found.versions.some(({ judged }) => judged) && mending(ref, rows),
        ]
      : empty(
          "No decision is recorded in this period",
          "Only patients who were sent with an id count, and not those tried out in the form.",
        ),
  ];
}

/** The service's periods leave out their end, and people's last day is meant to count. */
function dayAfter(day) {
  return new Date(Date.parse(day) + 86_400_000).toISOString().slice(0, 10);
}

function period(ref, query) {
  const [from, to] = [query.from, query.to].map((value) => input({ type: "date", value }));
  const decision = select(DECISIONS, query.decision);
  const chosen = () => ({ from: from.value, to: to.value, decision: decision.value });
  return h(
    "div.inline",
    form(
      "Show",
      async () => go(withQuery(path`#/models/${ref}/performance`, chosen())),
      field("First day (UTC)", from),
      field("Last day (UTC)", to),
      field("Judge each patient by", decision),
    ),
  );
}

function mending(ref, rows) {
  async function recalibrate() {
    const go = goUnlessLeft();
    const made = await post(path`/v1/models/${ref}/recalibrate`, { record: rows });
    go(path`#/models/${reference(made)}/versions`);
  }
  async function makeDataset() {
    const go = goUnlessLeft();
    const { dataset } = await post(path`/v1/models/${ref}/dataset`, rows);
    go(path`#/data/${dataset.id}`);
  }
  const offer = (title, action, work, text) =>
    button(title, () => ask({ title: `${title}?`, action, work }, h("p", text)));
  return card(
    "If it has slipped",
    h(
      "p",
      "Where the order is still good and the risks are off, recalibrate. Otherwise train again. Both use the judged patients of the period above.",
    ),
    h(
      "div.row",
      offer(
        `Recalibrate ${ref}`,
        "Recalibrate",
        recalibrate,
        "This makes a new version, which goes live only when you promote it. If the ward has saved the patients who were flagged, it will learn that such patients are safe.",
      ),
      offer(
        "Make a data set",
        "Make it",
        makeDataset,
        `It holds each patient’s inputs to ${ref} and outcome, and stays under Data until it is deleted, even after the decisions have expired.`,
      ),
    ),
  );
}
