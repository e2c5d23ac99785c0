// A report that the service rendered, shown in a frame whose policy allows styles and no script.

import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { save } from "../ui/files.js";

export function reportFrame(html, ref, ...actions) {
  // A frame cannot send the session's header, so the report is fetched and written into the frame.
  function onload() {
    const root = frame.contentDocument.documentElement;
    root.innerHTML = html;
    root.style.overflowY = "hidden";
    const fit = () => (frame.style.height = `${root.offsetHeight}px`);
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
