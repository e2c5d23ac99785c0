// Files into and out of the browser.

import { h } from "./dom.js";

export function dropTarget(element, ondrop) {
  element.addEventListener("dragover", () => element.classList.add("over"));
  element.addEventListener("dragleave", () => element.classList.remove("over"));
  element.addEventListener("drop", ({ dataTransfer }) => {
    element.classList.remove("over");
    if (dataTransfer.files.length) ondrop(dataTransfer);
  });
  return element;
}

export function dropZone(title, hint, onfile) {
  function onchange({ target }) {
    const [file] = target.files;
    target.value = ""; // so that the same file can be chosen again once it is mended
    if (file) onfile(file);
  }
  const zone = h(
    "label.drop",
    h("input.unseen", { type: "file", onchange }),
    h("strong", title),
    h("span.hint", hint),
  );
  return dropTarget(zone, ({ files }) => onfile(files[0]));
}

export async function save(reply, name) {
  const href = URL.createObjectURL(await reply.blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
