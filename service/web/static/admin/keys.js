// Making and revoking keys.

import { call, getAll, path, post } from "../app/api.js";
import { ROLES } from "../app/roles.js";
import { badge, empty, notice, pageHead } from "../ui/content.js";
import { button, checkboxes, field, input, nameInput, numberOf, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count, moment } from "../ui/format.js";
import { actionButton, ask } from "../ui/forms.js";
import { listTable } from "../ui/tables.js";

export async function keysPage() {
  const [fresh, list] = [h("div.slot"), h("div")];
  const columns = [
    { title: "Name", kind: "name", cell: ({ name }) => name },
    { title: "Role", cell: ({ role }) => role },
    { title: "State", cell: state },
    { title: "Models", cell: ({ models }) => (models ? models.join(", ") || "None" : "All") },
    {
      title: "Requests a minute",
      kind: "number",
      cell: ({ requests_per_minute: limit }) => (limit ? count(limit) : "Default"),
    },
    { title: "Expires", cell: (key) => (key.expires_at ? moment(key.expires_at) : "Never") },
    { title: "Made", cell: (key) => `${moment(key.created_at)} by ${key.created_by}` },
    {
      title: h("span.unseen", "Actions"),
      kind: "number",
      cell: (key) =>
        !key.revoked_at &&
        button("Revoke", () => revoke(key, draw), { look: "quiet", label: `Revoke ${key.name}` }),
    },
  ];

  async function draw(made) {
    fill(fresh, made && secret(made));
    fill(
      list,
      (await listTable("Keys", columns, "/v1/keys")) ??
        empty(
          "No keys yet",
          "Give each person and system its own, so that the audit log can tell them apart.",
        ),
    );
  }

  await draw();
  return h(
    "div.stack",
    pageHead(
      "Keys",
      "People sign in with a key, and programs send one with each request.",
      actionButton("New key", () => create(draw), { look: "primary" }),
    ),
    fresh,
    list,
  );
}

function state({ revoked_at: revoked, expires_at: expires }) {
  if (revoked) return badge("idle", "Revoked");
  return expires && new Date(expires) < Date.now()
    ? badge("idle", "Expired")
    : badge("live", "Active");
}

function secret({ name, key }) {
  const copy =
    navigator.clipboard && actionButton("Copy", () => navigator.clipboard.writeText(key));
  return h(
    "div",
    { role: "status" },
    notice(
      "good",
      h(
        "div.spread",
        h("div", `The key for ${name} is shown only this once: `, h("code.secret", key)),
        copy,
      ),
    ),
  );
}

async function create(done) {
  const names = [...new Set((await getAll("/v1/models")).map(({ name }) => name))];
  const chosen = new Set();
  const [name, expiry, rate] = [
    nameInput(),
    input({ type: "date" }),
    input({ pattern: "\\d+", inputmode: "numeric" }),
  ];
  const models = checkboxes(
    "Only these models (all, if none is ticked)",
    names.map((item) => [item, item]),
    chosen,
  );
  const roles = Object.entries(ROLES).map(([value, text]) => [value, `${value}: ${text}`]);
  const role = select(roles, "score", { onchange: () => (models.hidden = role.value !== "score") });
  async function work() {
    await done(
      await post("/v1/keys", {
        name: name.value,
        role: role.value,
        models: role.value === "score" && chosen.size ? [...chosen] : null,
        expires_at: expiry.value ? new Date(`${expiry.value}T23:59:59`).toISOString() : null,
        requests_per_minute: numberOf(rate.value),
      }),
    );
  }
  ask(
    { title: "New key", action: "Make the key", work },
    field("Name", name, "Whose it is. The audit log shows this name."),
    field("Role", role),
    names.length > 0 && models,
    h(
      "div.halves",
      field("Last day", expiry, "It never expires if left empty."),
      field("Requests a minute", rate, "The service’s limit if left empty."),
    ),
  );
}

function revoke({ name }, done) {
  const work = () => call("DELETE", path`/v1/keys/${name}`).then(() => done());
  ask(
    { title: `Revoke ${name}?`, action: "Revoke", danger: true, work },
    h("p", "Whatever uses this key stops at once, and whoever signed in with it is signed out."),
  );
}
