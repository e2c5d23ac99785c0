// Bars, made of table cells so that their figures can be read out.

import { h } from "../ui/dom.js";
import { percent } from "../ui/format.js";

const bar = (kind, share) => h(`span.bar.${kind}`, { style: { width: `${100 * share}%` } });

/** Training's and recent shares in each bin. */
export function pairedBars(label, bins) {
  const most = Math.max(...bins.flatMap(({ training, recent }) => [training ?? 0, recent])) || 1;
  const row = ({ value, training, recent }) =>
    h(
      "tr",
      h("th", { scope: "row" }, value),
      h("td.track", bar("before", (training ?? 0) / most), bar("after", recent / most)),
      h("td.number", `${training === null ? "few" : percent(training, 0)} → ${percent(recent, 0)}`),
    );
  return h(
    "table.bars",
    { "aria-label": `${label}: shares in training and lately` },
    h("tbody", bins.map(row)),
  );
}

export function pairedKey() {
  return h(
    "p.row.hint",
    h("span.bar.before.key"),
    "In training",
    h("span.bar.after.key"),
    "Lately",
  );
}

/** How far each reason moves a score, to either side of a line. */
export function contributionBars({ reasons, others }) {
  const items = [...reasons, { label: "All other inputs", text: "", contribution: others }];
  const most = Math.max(...items.map(({ contribution }) => Math.abs(contribution))) || 1;
  const row = ({ label, text, compared_with: typical, contribution }) =>
    h(
      "tr",
      h(
        "th",
        { scope: "row" },
        label,
        " ",
        h("strong", text),
        typical && h("span.hint", ` compared with ${typical}`),
      ),
      h("td.track.left", contribution < 0 && bar("lowers", -contribution / most)),
      h("td.track", contribution > 0 && bar("raises", contribution / most)),
      h("td.number", `${contribution > 0 ? "+" : ""}${contribution.toFixed(2)}`),
    );
  return h(
    "table.bars.contributions",
    { "aria-label": "Contributions to the score" },
    h("tbody", items.map(row)),
  );
}
