// Who did what, the newest first.

import { withQuery } from "../app/api.js";
import { go } from "../app/navigation.js";
import { empty, pageHead } from "../ui/content.js";
import { field, input, linkButton } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { form } from "../ui/forms.js";
import { listTable } from "../ui/tables.js";

const FILTERS = {
  actor: "Who",
  action: "Action",
  target: "Target",
  model: "Model",
  id: "Audit id",
};

export async function auditPage({ query }) {
  const names = Object.keys(FILTERS);
  const filters = Object.fromEntries(names.map((name) => [name, query[name]]));
  const controls = names.map((name) => input({ value: filters[name] }));
  const filterBy = (name) => ({
    title: FILTERS[name],
    cell: (record) =>
      h(
        "a.plain",
        { href: withQuery("#/audit", { ...filters, [name]: record[name] }) },
        record[name],
      ),
  });
  const columns = [
    { title: "Time (UTC)", kind: "nowrap", cell: ({ at }) => at.slice(0, 19).replace("T", " ") },
    ...["actor", "action", "target"].map(filterBy),
    {
      title: "Details",
      kind: "hint anywhere",
      cell: ({ details }) =>
        Object.entries(details)
          .map(
            ([name, value]) =>
              `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`,
          )
          .join(", "),
    },
    { title: FILTERS.id, kind: "nowrap", cell: ({ id }) => h("code.hint", id) },
  ];
  const submit = async () =>
    go(
      withQuery(
        "#/audit",
        Object.fromEntries(names.map((name, k) => [name, controls[k].value.trim()])),
      ),
    );
  const filtered = Object.values(filters).some(Boolean);
  return h(
    "div.stack",
    pageHead(
      "Audit log",
      "Every change, and every reading of patients’ data. It holds no patient’s values, and cannot be edited.",
      filtered && linkButton("Show all", "#/audit"),
    ),
    h(
      "div.inline",
      form(
        "Filter",
        submit,
        names.map((name, k) => field(FILTERS[name], controls[k])),
      ),
    ),
    (await listTable("Audit log", columns, "/v1/audit", filters)) ??
      empty("No record matches", "Filters match whole values."),
  );
}
