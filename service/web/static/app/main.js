// Shows the page that the address names, to whoever is signed in.

import { empty, failure } from "../ui/content.js";
import { button, linkButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { get, hasSession, signIn } from "./api.js";
import { refresh, whereNow } from "./navigation.js";
import { finishWithProvider, isBackFromProvider } from "./provider.js";
import { may } from "./roles.js";
import { SECTIONS } from "./routes.js";
import { shell } from "./shell.js";
import { signInPage } from "./signin.js";

let me = null;
let visit = new AbortController();

addEventListener("hashchange", navigate);
// Reload, so that nothing of the previous user's stays in memory.
addEventListener("signedout", ({ detail }) => {
  if (detail) sessionStorage.setItem("wardrank.ended", detail);
  location.reload();
});
// A file dropped beside its target would otherwise replace the console.
for (const name of ["dragover", "drop"]) {
  addEventListener(
    name,
    (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
  );
}
navigate();

async function navigate() {
  visit.abort();
  const { signal } = (visit = new AbortController());
  document.body.setAttribute("aria-busy", "true");
  const page = await build(signal).catch((error) => trouble(error, signal));
  if (signal.aborted) return;
  document.body.removeAttribute("aria-busy");
  const toFocus = nextFocus(document);
  // A page that returns its own `main` element is shown without the menu.
  fill(document.body, page.matches("main") ? page : shell(me, whereNow().steps[0], page));
  const heading = document.querySelector("h1");
  document.title = `${heading.textContent} · Wardrank`;
  heading.tabIndex = -1;
  scrollTo(0, 0);
  (document.querySelector(toFocus) ?? heading).focus({ preventScroll: true });
}

/** The selector to focus on the next page: the same tab or select, if one led there. */
function nextFocus({ activeElement: active }) {
  if (active.closest(".tabs")) return ".tabs [aria-current]";
  return active.matches("select[name]") ? `select[name=${active.name}]` : "[autofocus]";
}

async function build(signal) {
  if (whereNow().steps[0] === "link") {
    const token = whereNow().steps[1];
    history.replaceState(null, "", "/");
    me = null;
    const refusal = await signIn("link", token).catch((error) => error);
    if (refusal && !hasSession()) return signInPage(refusal.message);
  }
  if (isBackFromProvider()) {
    me = null;
    const refusal = await finishWithProvider().catch((error) => error);
    if (refusal && !hasSession()) return signInPage(refusal.message);
  }
  if (!hasSession()) {
    const ended = sessionStorage.getItem("wardrank.ended");
    sessionStorage.removeItem("wardrank.ended");
    return signInPage(ended);
  }
  me ??= await get("/v1/me");
  if (!whereNow().steps.length) history.replaceState(null, "", await home());

  const {
    steps: [name, ...steps],
    query,
  } = whereNow();
  const section = SECTIONS.get(name);
  const page = steps.length ? section?.item : section?.page;
  if (!page) return deadEnd("No such page", "Check the address, or choose from the menu.");
  if (!may(me, section.role)) {
    return deadEnd(
      "Not for your role",
      `This page needs the role ${section.role}, and you have the role ${me.role}.`,
    );
  }
  return page({ me, steps, query, signal });
}

async function home() {
  const models = await get("/v1/models", { limit: 1 });
  return models.items.length || !may(me, "train") ? "#/rank" : "#/data";
}

function deadEnd(title, text) {
  return h("div", h("h1", title), empty(text, null, linkButton("Go to the start", "#/")));
}

function trouble(error, signal) {
  // A wall screen may start before the service does, with nobody there to try again.
  if (error.code === "unreachable" || error.code === "database_unavailable") {
    setTimeout(() => signal.aborted || refresh(), 10_000);
  }
  const title = h("h1", "This page could not be shown");
  return h(
    me ? "div.stack" : "main.alone.stack",
    title,
    failure(error),
    h("p", button("Try again", refresh)),
  );
}
