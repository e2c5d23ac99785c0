// Uploads, which go one after another and outlast the page that started them.

import { call, path } from "../app/api.js";
import { goUnlessLeft } from "../app/navigation.js";
import { badge, said } from "../ui/content.js";
import { fill, h } from "../ui/dom.js";

const list = h("ul.uploads.stack.tight", { "aria-label": "Uploads", "aria-live": "polite" });
let queue = Promise.resolve();
let unfinished = 0;
let onstored = null;

addEventListener("beforeunload", (event) => unfinished && event.preventDefault());

/** The uploads under way, and those that failed. `stored` is called after each that succeeds. */
export function uploadList(stored) {
  onstored = stored;
  for (const done of list.querySelectorAll(".stored")) if (!unfinished) done.remove();
  return list;
}

/** `fields` are the form's other parts. A file that came alone opens when it has been read. */
export function upload(file, fields) {
  if (!unfinished) fill(list);
  const [row, go] = [list.appendChild(h("li.row")), goUnlessLeft()];
  const body = new FormData();
  for (const part of [["file", file], ...fields]) body.append(...part);
  async function send() {
    fill(row, badge("running", "Reading"), file.name);
    try {
      const { id } = await call("POST", "/v1/datasets", { body });
      const href = path`#/data/${id}`;
      fill(row, badge("succeeded", "Ready"), h("a", { href }, file.name)).classList.add("stored");
      if (list.children.length === 1) go(href);
      if (list.isConnected) onstored();
    } catch (error) {
      const why = h("span", { role: "alert" }, `${file.name}: `, said(error.message));
      fill(row, badge("failed"), why);
    }
    unfinished--;
  }
  fill(row, badge("queued", "Waiting"), file.name);
  unfinished++;
  queue = queue.then(send);
}
