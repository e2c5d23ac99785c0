// The blocks that pages are made of.

import { h } from "./dom.js";
import { capital } from "./format.js";
import { reword } from "./wording.js";

export function brand() {
  const icon = h("img", { src: "/console/static/icon.svg", alt: "", width: 26, height: 26 });
  return h("a.brand", { href: "/" }, icon, "Wardrank");
}

export function pageHead(title, subtitle, ...actions) {
  return h(
    "div.page-head",
    h("div", h("h1", title), subtitle && h("p.subtitle", subtitle)),
    h("div.row", actions),
  );
}

export function card(title, ...children) {
  return h("section.card.stack", title && h("h2", title), children);
}

/** `links` are [address, title] pairs. */
export function tabs(links, current) {
  const link = ([href, title]) =>
    h("a", { href, "aria-current": href === current && "page" }, title);
  return h("nav.tabs", { "aria-label": "Sections" }, links.map(link));
}

/** `level` is info, good, caution or error. */
export function notice(level, ...children) {
  return h(`div.notice.${level}`, level === "caution" && h("strong", "Caution. "), children);
}

/** A message from the service, with its `backticked` parts as code elements. */
export function prose(text, element = h) {
  return text.split(/`([^`]+)`/).map((part, k) => (k % 2 ? element("code", {}, part) : part));
}

/** A note, finding or refusal from the service, in the ward's words. See `reword` for `options`. */
export const said = (message, options) => prose(reword(message, options));

/** A page may put `reword`'s options on the error, as its `wording`. */
export function failure(error) {
  return h("div.notice.error", { role: "alert" }, said(error.message, error.wording));
}

export function empty(title, text, action) {
  return h("div.empty", h("p.empty-title", title), text && h("p", text), action);
}

/** `items` are [term, value, note]. */
export function tiles(items) {
  const tile = ([term, value, note]) =>
    h("div", h("dt", term), h("dd", value, note && h("span.hint", note)));
  return h("dl.tiles", items.filter(Boolean).map(tile));
}

export function disclosure(title, ...children) {
  return h("details", h("summary", title), h("div.stack", children));
}

/** A band, a job's state or a drift status: a word and a shape, as well as a colour. */
export function badge(state, text = capital(state)) {
  return h(`span.badge.is-${state}`, text);
}

export function meter(share) {
  return h("span.meter", h("span", { style: { width: `${100 * Math.min(1, share)}%` } }));
}

export function code(value) {
  return h(
    "pre",
    { tabindex: 0 },
    typeof value === "string" ? value : JSON.stringify(value, null, 2),
  );
}
