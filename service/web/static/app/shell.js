// The menu that stands beside every page.

import { brand } from "../ui/content.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { signOut } from "./api.js";
import { refresh } from "./navigation.js";
import { may } from "./roles.js";
import { SECTIONS } from "./routes.js";

export function shell(me, current, page) {
  const main = h("main", { tabindex: -1 }, page);
  const offered = [...SECTIONS].filter(([, section]) => may(me, section.role));
  const groups = [...new Set(offered.map(([, section]) => section.group))];
  const link = ([name, { title, mark }]) =>
    h(
      "a",
      {
        href: `#/${name}`,
        "aria-current": name === current && "page",
        onclick: () => location.hash === `#/${name}` && refresh(),
      },
      title,
      mark?.(),
    );
  const menu = groups.map((group) => [
    groups.length > 1 && h("span.menu-group", group),
    offered.filter(([, section]) => section.group === group).map(link),
  ]);
  const toggle = h(
    "button.button.menu-toggle",
    {
      type: "button",
      "aria-expanded": "false",
      onclick: () => (toggle.ariaExpanded = toggle.ariaExpanded === "false"),
    },
    "Menu",
  );
  return h(
    "div.shell",
    h(
      "header.side",
      h("button.skip", { onclick: () => main.focus() }, "Skip to the page"),
      brand(),
      toggle,
      h(
        "nav.menu",
        { "aria-label": "Main" },
        menu,
        h("a.menu-last", { href: "/docs" }, "API reference"),
      ),
      h(
        "div.identity",
        h("p", h("strong", me.username ?? me.name), h("span", `Role: ${me.role}`)),
        // The session is forgotten here even if the service cannot be told.
        button("Sign out", () => signOut().catch(() => {})),
      ),
      h("p.disclaimer", "Not a certified medical device."),
    ),
    main,
  );
}
