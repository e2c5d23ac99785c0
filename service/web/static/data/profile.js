// A column's values at a glance.

import { boxPlot } from "../charts/box.js";
import { h } from "../ui/dom.js";
import { count, figure, NONE, percent } from "../ui/format.js";

const SHOWN = 4;

export function valuesInBrief({ profile: { min, max, top } }) {
  if (min != null && min === max) return figure(min);
  if (min != null) return `${figure(min)} to ${figure(max)}`;
  return (
    top
      .slice(0, SHOWN)
      .map(({ value }) => value)
      .join(", ") + (top.length > SHOWN ? ", …" : "")
  );
}

export function profile(column, rows) {
  const { min, quartiles, max, top, distinct } = column.profile;
  if (quartiles) {
    const [low, median, high] = quartiles.map(figure);
    const codes = Object.keys(column.values)
      .slice(0, SHOWN)
      .map((code) => inWords(column, code));
    return h(
      "div.profile",
      boxPlot([min, ...quartiles, max]),
      h(
        "span",
        valuesInBrief(column),
        h("span.hint", ` · median ${median}, middle half ${low} to ${high}`),
        codes.length > 0 && h("span.hint", ` · ${codes.join(", ")}`),
      ),
    );
  }
  if (!top.length) return h("span.hint", distinct ? `${count(distinct)} different values` : NONE);
  const share = (item) => item.count / (rows - column.missing);
  const chip = (item) =>
    h("span.chip", inWords(column, item.value), " ", h("span.hint", percent(share(item), 0)));
  const more = (distinct ?? top.length) - SHOWN;
  return h(
    "div.chips",
    top.slice(0, SHOWN).map(chip),
    more > 0 && h("span.hint", `and ${count(more)} more`),
  );
}

function inWords({ values }, code) {
  return Object.hasOwn(values, code) ? `${code} = ${values[code]}` : code;
}
