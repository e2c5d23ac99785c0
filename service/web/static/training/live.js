// A warning that a new version would lack the bands or rules that wards have now.

import { isLive } from "../models/list.js";
import { conditionInWords } from "../ui/conditions.js";
import { notice } from "../ui/content.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { percent, reference } from "../ui/format.js";
import { bandsOf, useBands } from "./copying.js";

/** Such as "high: the top 10.0%". */
export function cutsInWords({
  low_risk_rate: low,
  high_risk_share: share,
  high_risk_probability: risk,
}) {
  const high = [share && `the top ${percent(share)}`, risk && `a risk of ${percent(risk)} or more`];
  const lowest = low ? `an event rate of up to ${percent(low)}` : "nobody";
  return `low is ${lowest}; high is ${high.filter(Boolean).join(", or ") || "by rule alone"}`;
}

/** Its `check()` follows the plan. `changed` is called once the live bands have been taken. */
export function liveBands(plan, versions, changed) {
  const [element, fetched] = [h("div.slot"), new Map()];
  let shown = "";
  const live = () =>
    plan.kind === "risk" &&
    versions.find((own) => own.name === plan.settings.model && isLive(own) && own.kind === "risk");
  const asNamedHere = (rule) => ({ ...rule, column: plan.renamed.get(rule.column) ?? rule.column });

  async function check() {
    const version = live();
    if (version && !fetched.has(version))
      fetched.set(
        version,
        bandsOf(version).catch(() => null),
      );
    const found = await fetched.get(version);
    if (version !== live()) return;
    const bands = found && { ...found, rules: found.rules.map(asNamedHere) };
    const words = bands ? differences(plan, bands).join(" ") : "";
    if (words === shown) return;
    function take() {
      useBands(plan, bands);
      changed();
    }
    shown = words;
    fill(
      element,
      words &&
        notice(
          "caution",
          `${reference(version)} is live, and differs. ${words}`,
          h("p.after", button("Use its bands and rules", take)),
        ),
    );
  }
  return { element, check };
}

function differences(plan, bands) {
  const own = new Set(plan.rules.map((rule) => conditionInWords(rule)));
  const dropped = bands.rules.filter((rule) => !own.has(conditionInWords(rule)));
  const rules = dropped.map((rule) => conditionInWords(rule, plan.labels));
  return [
    cutsInWords(bands) !== cutsInWords(plan.settings) && `In its bands, ${cutsInWords(bands)}.`,
    rules.length > 0 && `It also calls a patient high where ${rules.join("; ")}.`,
  ].filter(Boolean);
}
