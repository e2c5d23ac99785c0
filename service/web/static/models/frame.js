// A report that the service rendered, shown in a frame whose policy allows styles and no script.

import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { save } from "../ui/files.js";
import "./printing.js";

// A report is laid out for paper. On a narrow screen its wide tables are stacked, as the console's are.
const NARROW = `@media screen {
  .facts td, .facts .range { white-space: normal; overflow-wrap: anywhere }
  .stack-rows, .stack-rows > tbody { display: block }
  .stack-rows > thead { display: none }
  .stack-rows > tbody > tr {
    display: flex; flex-wrap: wrap; gap: 0.2rem 1rem; padding: 0.4rem 0; border-top: 1px solid #e6eaee
  }
  table.stack-rows > tbody > tr > * {
    width: auto; padding: 0; border: 0; text-align: left; white-space: normal; overflow-wrap: anywhere
  }
  table.stack-rows > tbody > tr > :first-child { flex: 1 0 100%; font-weight: bold }
  .stack-rows [data-title]::before {
    content: attr(data-title); display: block; color: var(--soft); font-size: 0.88em
  }
}`;

export function reportFrame(html, ref, ...actions) {
  // A frame cannot send the session's header, so the report is fetched and written into the frame.
  function onload() {
    const root = frame.contentDocument.documentElement;
    root.innerHTML = html;
    root.style.overflowY = "hidden";
    frame.contentDocument.head.append(h("style", NARROW));
    const tables = [...root.querySelectorAll("table")];
    tables.forEach(titleCells);
    function fit() {
      tables.forEach(fitTable);
      frame.style.height = `${root.offsetHeight}px`;
    }
    new frame.contentWindow.ResizeObserver(() => requestAnimationFrame(fit)).observe(root);
  }
  const frame = h("iframe.report", { src: "/console/frame", title: `Report of ${ref}`, onload });
  return h(
    "div.stack.tight",
    h(
      "div.row.pager",
      actions,
      button("Print", () => frame.contentWindow.print()),
      button("Download", () => save(new Response(html), `${ref}-report.html`)),
    ),
    frame,
  );
}

function titleCells({ tHead, tBodies }) {
  const places = (row) => [...row.cells].flatMap((cell) => Array(cell.colSpan).fill(cell));
  const headings = [...(tHead?.rows ?? [])].map(places);
  for (const row of [...tBodies].flatMap((body) => [...body.rows])) {
    places(row).forEach((cell, k) => {
      const title = headings
        .map((heading) => heading[k]?.textContent ?? "")
        .join(" ")
        .trim();
      if (title && cell.colSpan === 1) cell.dataset.title = title;
    });
  }
}

function fitTable(table) {
  table.classList.remove("stack-rows");
  table.classList.toggle("stack-rows", table.offsetWidth > table.parentElement.clientWidth + 1);
}
