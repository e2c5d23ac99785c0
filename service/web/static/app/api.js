// Calls to the service, under this browser's session.

// The half of the session's secret that is not in the cookie. Storage is private to an origin.
const PROOF = "wardrank.proof";

export class Refusal extends Error {
  constructor(code, detail) {
    super(detail);
    this.code = code;
  }
}

/** A tag for addresses: path`/v1/jobs/${id}` escapes `id`. */
export function path(parts, ...values) {
  return String.raw(parts, ...values.map((value) => encodeURIComponent(value).replace("%40", "@")));
}

export function withQuery(address, query) {
  const pairs = Object.entries(query ?? {}).filter(([, value]) => value != null && value !== "");
  return pairs.length ? `${address}?${new URLSearchParams(pairs)}` : address;
}

export const hasSession = () => localStorage.getItem(PROOF) !== null;

/** `way` is `session` for a key, `link` for a link's token, or `code` for a provider's answer. */
export async function signIn(way, secret, json = {}) {
  const headers = { Authorization: `Bearer ${secret}`, "Content-Type": "application/json" };
  const body = JSON.stringify(json);
  const reply = await exchange(`/console/${way}`, { method: "POST", headers, body });
  localStorage.setItem(PROOF, (await reply.json()).proof);
}

export async function signOut() {
  try {
    await send("DELETE", "/console/session");
  } finally {
    localStorage.removeItem(PROOF);
    dispatchEvent(new CustomEvent("signedout"));
  }
}

// Another tab has signed in or out, so what this one shows may be somebody else's.
addEventListener("storage", ({ key }) => (key === PROOF || key === null) && location.reload());

export async function send(method, address, { query, json, body, headers, signal } = {}) {
  headers = { "Wardrank-Session": localStorage.getItem(PROOF) ?? "", ...headers };
  if (json) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(json, refuseNaN);
  }
  try {
    return await exchange(withQuery(address, query), { method, headers, body, signal });
  } catch (error) {
    if (error.signedOut) {
      localStorage.removeItem(PROOF);
      dispatchEvent(new CustomEvent("signedout", { detail: error.message }));
    }
    throw error;
  }
}

/** JSON would write a number that could not be read as null, which means “none”. */
function refuseNaN(_, value) {
  if (typeof value === "number" && !Number.isFinite(value))
    throw new Error("One of the numbers cannot be read. Type it with no mark between thousands.");
  return value;
}

export async function call(method, address, options) {
  const reply = await send(method, address, options);
  if (reply.status === 204) return null;
  const text = await reply.text();
  return JSON.parse(text, /"id":-?\d{16}/.test(text) ? keepDigits : undefined);
}

/** A whole number too long for a float is an id, and as text it keeps its digits. */
function keepDigits(key, value, context) {
  return key === "id" && /^-?\d{16,}$/.test(context?.source) ? context.source : value;
}

export const get = (address, query) => call("GET", address, { query });
export const post = (address, json) => call("POST", address, { json });

/** Every item of a paged list. */
export async function getAll(address, query) {
  const items = [];
  let cursor = null;
  do {
    const page = await get(address, { ...query, limit: 1000, cursor });
    items.push(...page.items);
    cursor = page.next;
  } while (cursor);
  return items;
}

async function exchange(address, request) {
  const silent = new Refusal("unreachable", "The service does not answer.");
  const reply = await fetch(address, request).catch(() => Promise.reject(silent));
  if (reply.ok) return reply;
  if (reply.headers.get("Content-Type") !== "application/problem+json") {
    throw new Refusal("unreachable", `The service does not answer (HTTP ${reply.status}).`);
  }
  const { code, detail, changes } = await reply.json();
  throw Object.assign(new Refusal(code, detail), { changes, signedOut: reply.status === 401 });
}
