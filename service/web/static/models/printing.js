// A browser prints a frame as a picture, cut at each page's edge. So while a page with a report is
// printed, the report's own content and styles take the place of the console's.

import { h } from "../ui/dom.js";

let restore = null;

addEventListener("beforeprint", () => {
  const report = document.querySelector("iframe.report")?.contentDocument;
  if (restore || !report?.body?.childElementCount) return;
  const sheets = [...document.styleSheets].map(({ media }) => [media, media.mediaText]);
  for (const [media] of sheets) media.mediaText = "screen";
  const rules = [...report.querySelectorAll("head style")].map((style) => style.textContent);
  const added = [
    h("style", { media: "print" }, rules, "body > :not(.printed) { display: none !important }"),
    ...[...report.body.children].map(printedCopy),
  ];
  const title = document.title;
  document.body.append(...added);
  document.title = report.title;
  restore = () => {
    for (const element of added) element.remove();
    for (const [media, text] of sheets) media.mediaText = text;
    document.title = title;
  };
});

addEventListener("afterprint", () => {
  restore?.();
  restore = null;
});

function printedCopy(element) {
  const copy = document.importNode(element, true);
  copy.classList.add("printed");
  return copy;
}
