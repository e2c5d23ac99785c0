// Files into and out of the browser.

import { fill, h } from "./dom.js";

export function dropTarget(element, ondrop) {
  element.addEventListener("dragover", () => element.classList.add("over"));
  element.addEventListener("dragleave", () => element.classList.remove("over"));
  element.addEventListener("drop", ({ dataTransfer }) => {
    element.classList.remove("over");
    if (dataTransfer.files.length) ondrop(dataTransfer);
  });
  return element;
}

/** Calls `onfile` for each file if it takes `several`, and otherwise refuses more than one. */
export function dropZone(title, hint, onfile, { several } = {}) {
  const refusal = h("span.slot");
  function take(files) {
    const isRefused = files.length > 1 && !several;
    const words = `That was ${files.length} files, and none was read. Drop one.`;
    fill(refusal, isRefused && h("span.notice.error", { role: "alert" }, words));
    if (!isRefused) for (const file of files) onfile(file);
  }
  function onchange({ target }) {
    const files = [...target.files];
    target.value = ""; // so that the same file can be chosen again once it is mended
    take(files);
  }
  const zone = h(
    "label.drop",
    h("input.unseen", { type: "file", multiple: several, onchange }),
    h("strong", title),
    h("span.hint", hint),
    refusal,
  );
  return dropTarget(zone, ({ files }) => take([...files]));
}

export async function save(reply, name) {
  const href = URL.createObjectURL(await reply.blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
