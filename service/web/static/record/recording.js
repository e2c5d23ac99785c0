// A model's record of decisions: turning it on and off, and a silent trial.

import { call, path } from "../app/api.js";
import { refresh } from "../app/navigation.js";
import { may } from "../app/roles.js";
import { isLive } from "../models/list.js";
import { deleteAlias, isShadow, setAlias } from "../models/promotion.js";
import { badge, card, notice, tiles } from "../ui/content.js";
import {
  button,
  checkbox,
  field,
  input,
  linkButton,
  listOf,
  numberInput,
  numberOf,
  shareOf,
} from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { count, figure, reference } from "../ui/format.js";
import { ask } from "../ui/forms.js";
import { outcomesCard } from "./outcomes.js";

const USUAL = { days: 400, complete: 0.9 };

export async function recordTab({ me, version, versions, recording, ref }) {
  const ranks = version.actions.includes("rank");
  return h(
    "div.narrow.stack",
    recordCard(version, recording, may(me, "admin")),
    recording && ranks && (await outcomesCard(ref)),
    recording?.active && ranks && !version.retired && trialCard(version, versions),
  );
}

function recordCard({ name }, recording, isAdmin) {
  const active = recording?.active;
  const state = active ? badge("live", "On") : badge("idle", recording ? "Stopped" : "Off");
  return card(
    ["The record of decisions ", state],
    h(
      "p",
      `While it is on, each patient whom any version of ${name} scores is kept with the inputs and the answer. Live performance, shadows and alerts all need it.`,
    ),
    recording && [
      tiles([
        ["Kept for", `${count(recording.days)} days`],
        ["A month is judged at", `${figure(100 * recording.complete)}%`, "of its outcomes"],
        [
          "Alert if quiet for",
          recording.quiet_hours ? `${figure(recording.quiet_hours)} h` : "Longer than usual",
        ],
      ]),
      recording.columns.length > 0 && h("p", `Also kept: ${recording.columns.join(", ")}.`),
      recording.cautions.length > 0 &&
        notice(
          "caution",
          "This model has no Id column, and a patient without an id is not recorded. Files need a column named id, or their “Id column” must be chosen.",
        ),
    ],
    h(
      "div.row",
      isAdmin &&
        button(active ? "Change" : "Turn it on", () => start(name, recording), {
          look: !active && "primary",
        }),
      isAdmin && recording && button(active ? "Turn it off" : "Erase it", () => stop(name, active)),
      recording && linkButton("Find decisions", path`#/decisions?model=${name}`),
    ),
    !isAdmin && h("p.hint", "Only an admin can turn it on or off."),
  );
}

function start(name, recording) {
  const now = recording ?? USUAL;
  const within = (most, advice) => (text) =>
    !(numberOf(text) > 0 && numberOf(text) <= most) && advice;
  const days = input({
    value: now.days,
    required: true,
    pattern: "[1-9]\\d{0,4}",
    inputmode: "numeric",
    title: "A whole number of days",
  });
  const complete = numberInput({
    value: Number((100 * now.complete).toPrecision(12)),
    required: true,
    fault: within(100, "Type a percentage above 0, up to 100."),
  });
  const quiet = numberInput({
    value: now.quiet_hours,
    fault: within(10_000, "Type a number of hours above 0, up to 10000."),
  });
  const columns = input({ value: now.columns?.join("; ") });
  async function work() {
    const kept = listOf(columns.value);
    const json = {
      days: Number(days.value),
      complete: shareOf(complete),
      quiet_hours: numberOf(quiet.value),
      columns: kept.length || recording ? kept : null,
    };
    await call("PUT", path`/v1/models/${name}/recording`, { json });
    refresh();
  }
  ask(
    {
      title: `Record the decisions of ${name}`,
      action: recording?.active ? "Save" : "Start recording",
      work,
    },
    h("p", "The record holds patients’ data. Analysts and admins can read it."),
    field("Days to keep each decision", days, "Older decisions are deleted within the hour."),
    field(
      "Outcomes needed to judge a month (%)",
      complete,
      "Deaths are known sooner than survivals, so a month’s first outcomes mislead.",
    ),
    field(
      "Alert after this many hours with no patient",
      quiet,
      "Learnt from the usual gaps if left empty.",
    ),
    field(
      "Other columns to keep (a; b)",
      columns,
      recording ? "Beside the inputs." : "Training’s subgroups and patient column if left empty.",
    ),
  );
}

function stop(name, active) {
  const erase = checkbox("Also erase all its decisions, outcomes and alerts, for good");
  const query = () => ({ erase: !active || erase.control.checked });
  const work = () =>
    call("DELETE", path`/v1/models/${name}/recording`, { query: query() }).then(refresh);
  const title = active ? `Stop recording ${name}?` : `Erase the record of ${name}?`;
  ask(
    { title, action: active ? "Stop recording" : "Erase", danger: true, work },
    h(
      "p",
      active
        ? "Alerts and shadows stop too, and in a silent trial callers are refused. What was recorded stays until it expires."
        : "All its decisions, outcomes and alerts are removed for good.",
    ),
    active && erase,
  );
}

function trialCard(version, versions) {
  const [live, shadow, ref] = [versions.find(isLive), versions.find(isShadow), reference(version)];
  const toVersions = h("a", { href: path`#/models/${ref}/versions` }, "Versions");
  async function work() {
    await setAlias(version, "shadow");
    if (live) await deleteAlias(version, "live");
    refresh();
  }
  const begin = () =>
    ask(
      { title: `Start a silent trial of ${ref}?`, action: "Start the trial", danger: true, work },
      h(
        "p",
        live && `${reference(live)} stops being live. `,
        `Every ward, board and system that asks for ${version.name} gets no answer until you promote a version.`,
      ),
    );
  return card(
    "A silent trial",
    h(
      "p",
      "Patients are scored and recorded, and nobody is shown the answer. Since nobody can act on the scores, it is the one fair test of them.",
    ),
    shadow && !live
      ? notice("info", `${reference(shadow)} is on trial. Promote it under `, toVersions, ".")
      : [
          h("div.row", button("Start a silent trial", begin)),
          h(
            "p.hint",
            "To try a version beside the live one, make it the shadow under ",
            toVersions,
            ".",
          ),
        ],
  );
}
