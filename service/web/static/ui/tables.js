// Tables. A column is `{title, cell(item), kind}`, where `kind` is a class such as `number`.

import { get } from "../app/api.js";
import { button } from "./controls.js";
import { fill, h } from "./dom.js";
import { actionButton } from "./forms.js";
import { count } from "./format.js";

const PAGE = 100;

// A table that is too wide for its place is stacked: each row becomes a block of titled cells. What
// is watched is a ruler of no height, since stacking changes the height of the table itself.
const fitting = new ResizeObserver((changes) => {
  for (const { target } of changes) fit(target.parentElement);
});

/** Called whenever a table's width changes. Call it after changing the rows of one on show. */
export function fit(frame) {
  if (frame.classList.contains("sideways")) return;
  frame.classList.remove("stacked");
  frame.classList.toggle("stacked", frame.scrollWidth > frame.clientWidth);
}

/** Makes a table scroll sideways and never stack, as suits a view of a spreadsheet. */
export function sideways(frame) {
  frame?.classList.add("sideways");
  return frame;
}

export function tableRow(columns, item) {
  return h(
    "tr",
    columns.map(({ title, cell, kind }) =>
      h("td", { class: kind, "data-title": typeof title === "string" && title }, cell(item)),
    ),
  );
}

/** `row` may be given to build an item's rows some other way. */
export function table(label, columns, items, row = tableRow) {
  const heading = ({ title, kind }) => h("th", { scope: "col", class: kind }, title);
  const ruler = h("div");
  fitting.observe(ruler);
  return h(
    "div.table",
    { role: "group", "aria-label": label, tabindex: 0 },
    ruler,
    h(
      "table",
      { "aria-label": label },
      h("thead", h("tr", columns.map(heading))),
      h(
        "tbody",
        items.map((item) => row(columns, item)),
      ),
    ),
  );
}

/** A hundred rows at a time, so that any number of items stays quick. */
export function pagedTable(label, columns, items, row) {
  if (items.length <= PAGE) return table(label, columns, items, row);
  const [body, place] = [h("div"), h("span.hint", { role: "status" })];
  const last = Math.ceil(items.length / PAGE) - 1;
  let page = 0;
  function turn(to) {
    page = Math.min(last, Math.max(0, to));
    const shown = items.slice(page * PAGE, (page + 1) * PAGE);
    fill(body, table(label, columns, shown, row));
    fill(
      place,
      `${count(page * PAGE + 1)} to ${count(page * PAGE + shown.length)} of ${count(items.length)}`,
    );
  }
  turn(0);
  const pager = h(
    "div.row.pager",
    place,
    button("First", () => turn(0)),
    button("Previous", () => turn(page - 1)),
    button("Next", () => turn(page + 1)),
    button("Last", () => turn(last)),
  );
  return h("div.stack.tight", pager, body);
}

/** A table over one of the API's paged lists, or null if the list is empty. */
export async function listTable(label, columns, address, query) {
  let page = await get(address, query);
  if (!page.items.length) return null;
  const list = table(label, columns, page.items);
  const more = actionButton("Show more", async () => {
    page = await get(address, { ...query, cursor: page.next });
    list.querySelector("tbody").append(...page.items.map((item) => tableRow(columns, item)));
    fit(list);
    if (!page.next) more.remove();
  });
  return h("div.stack", list, page.next && more);
}
