// A representation's groups of patients, and how a set of past patients fared.

import { card, notice, said } from "../ui/content.js";
import { h } from "../ui/dom.js";
import { count, counted, percent } from "../ui/format.js";
import { table } from "../ui/tables.js";

const STEADY = 0.75; // as in the report's caution
const LISTED_CLASSES = 5;

export const groupName = (group) => `Group ${group}`;

export function groupsCard({ groups, findings }) {
  const columns = [
    { title: "Group", kind: "name nowrap", cell: ({ group }) => groupName(group) },
    {
      title: "Rows",
      kind: "number",
      cell: (item) => `${count(item.rows)} (${percent(item.share, 0)})`,
    },
    {
      title: "Stability",
      kind: "number",
      cell: ({ stability }) => [
        stability.toFixed(2),
        stability < STEADY && h("div.warning", "Unsteady"),
      ],
    },
    { title: "How they fared", cell: ({ labels }) => fared(labels) },
    {
      title: "What sets it apart",
      kind: "words",
      cell: ({ inputs }) =>
        inputs.map(({ column, text }) => h("div", h("strong", column), `: ${text}`)),
    },
  ];
  const about = findings.filter(({ topic }) => topic === "groups");
  return card(
    "Groups of patients",
    about.map(({ level, text }) => notice(level, said(text))),
    groups.items.length > 0 && table("Groups", columns, groups.items),
  );
}

/** For each label, its commonest classes. The service gives a small count only as a range. */
export function fared(labels) {
  return Object.entries(labels).map(([label, found]) =>
    h("div", h("strong", label), found ? classCounts(found) : ": too few to tell"),
  );
}

function classCounts({ patients, classes }) {
  const sorted = Object.entries(classes).sort(([, a], [, b]) => b.most - a.most);
  const more = sorted.length - LISTED_CLASSES;
  const words = ({ least, most }) =>
    least === most
      ? `${count(least)} (${percent(least / patients, 0)})`
      : `${count(least)} to ${count(most)}`;
  return [
    `, of ${counted(patients, "patient")}`,
    h(
      "ul",
      sorted.slice(0, LISTED_CLASSES).map(([name, range]) => h("li", `${name}: ${words(range)}`)),
      more > 0 && h("li", `and ${count(more)} more`),
    ),
  ];
}
