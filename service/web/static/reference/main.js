// The API reference, drawn from the service's own OpenAPI document.

import { brand, card, failure, pageHead, prose } from "../ui/content.js";
import { linkButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { capital } from "../ui/format.js";
import { fieldsTable, typeOf } from "./schemas.js";

try {
  draw(await (await fetch("/openapi.json")).json());
} catch (error) {
  fill(document.body, h("main.alone", h("h1", "API reference"), failure(error)));
}

function draw({ info, paths, components: { schemas } }) {
  const operations = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, rest]) => ({
      path,
      method,
      tag: rest.tags?.[0] ?? "other",
      ...rest,
    })),
  );
  const tags = [...new Set(operations.map(({ tag }) => tag))];
  const sections = [
    ...tags.map((tag) => [
      capital(tag),
      operations.filter((item) => item.tag === tag).map(operation),
    ]),
    ["Schemas", Object.entries(schemas).map(schema)],
  ];
  fill(
    document.body,
    h(
      "div.shell",
      h(
        "header.side",
        brand(),
        h(
          "nav.menu",
          { "aria-label": "Sections" },
          sections.map(([title], k) => h("a", { href: `#section-${k}` }, title)),
          h("a.menu-last", { href: "/" }, "Console"),
        ),
      ),
      h(
        "main.stack",
        pageHead(
          "API reference",
          prose(
            `Version ${info.version}. Send a key as \`Authorization: Bearer KEY\`. Errors are \`application/problem+json\`, with a stable \`code\`.`,
          ),
          linkButton("openapi.json", "/openapi.json"),
        ),
        sections.map(([title, entries], k) =>
          h("div", { id: `section-${k}` }, card(title, h("div.folds", entries))),
        ),
      ),
    ),
  );
  addEventListener("hashchange", reveal);
  reveal();
}

function reveal() {
  const target = document.getElementById(location.hash.slice(1));
  if (target?.matches("details")) target.open = true;
  target?.scrollIntoView();
}

function operation({
  path,
  method,
  summary,
  description,
  parameters = [],
  requestBody,
  responses,
  "x-role": role,
}) {
  const bodies = (content = {}) =>
    Object.entries(content).map(([type, item]) =>
      h("span", " ", h("code", type), " ", item.schema && typeOf(item.schema)),
    );
  const fields = parameters.map((item) => ({ ...item, note: `in ${item.in}` }));
  return h(
    "details",
    h(
      "summary",
      h("span.method", method.toUpperCase()),
      h("code", path),
      h("span.hint", ` · ${summary}`),
    ),
    h(
      "div.stack.tight",
      description && h("p", prose(description)),
      h("p", h("strong", "Role: "), role === "none" ? "no key is needed" : role),
      fields.length > 0 && fieldsTable(`Parameters of ${method} ${path}`, fields),
      requestBody && h("p", h("strong", "Body:"), bodies(requestBody.content)),
      Object.entries(responses).map(([status, reply]) =>
        h(
          "p",
          h("strong", `${status}: `),
          prose(reply.description),
          status < "300" && bodies(reply.content),
        ),
      ),
    ),
  );
}

function schema([name, { description, properties = {}, required = [] }]) {
  const fields = Object.entries(properties).map(([field, item]) => ({
    name: field,
    schema: item,
    required: required.includes(field),
  }));
  return h(
    "details",
    { id: `schema-${name}` },
    h("summary", h("code", name)),
    h(
      "div.stack.tight",
      description && h("p", prose(description)),
      fieldsTable(`Fields of ${name}`, fields),
    ),
  );
}
