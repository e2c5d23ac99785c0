// What a reader should know about a list as a whole.

import { notice } from "../ui/content.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { count, counted } from "../ui/format.js";
import { repeatedIds } from "./cases.js";

const MOST_IDS = 10;

/** Why some cases are shown by their row. `chooseId` leads to the field that mends it. */
export function unnamedRemark({ cases }, idColumn, chooseId) {
  const unnamed = cases.filter(({ id, name }) => id === null && name == null).length;
  if (!unnamed) return null;
  if (unnamed < cases.length)
    return notice("caution", `No id in ${counted(unnamed, "row")}: those are shown by their row.`);
  const why = idColumn
    ? `no column named “${idColumn}” holds their ids`
    : "this model has no id column";
  return notice(
    "caution",
    h("span", `Patients are shown by their row, because ${why}. `),
    button("Name the id column", chooseId, { look: "quiet" }),
  );
}

export function repeatedWords({ cases }) {
  const ids = [...repeatedIds(cases)];
  const more = ids.length > MOST_IDS ? ` and ${count(ids.length - MOST_IDS)} more` : "";
  return (
    ids.length > 0 &&
    `More than one row has the same id: ${ids.slice(0, MOST_IDS).join(", ")}${more}. Each row is scored by itself.`
  );
}

export function noLowWords({ cases }, { has_low_band: hasBand, bands }) {
  if (bands.low_risk_rate === null)
    return "Nobody is called low, because this version has no accepted event rate for that band. An analyst can set one on the model’s Bands tab.";
  if (!hasBand)
    return "Nobody is called low, because this version’s data could not show any group to be safe enough. An analyst can see why on the model’s Bands tab.";
  if (cases.length < 2 || cases.some(({ band }) => band === "low")) return null;
  const held = cases.filter(({ warnings }) => warnings.some(({ code }) => code === "not_low"));
  return held.length
    ? `Nobody here is called low. ${counted(held.length, "patient")} scored low enough, and a warning says why that did not count.`
    : "Nobody here is called low: this version has a low band, and none of these patients is in it.";
}
