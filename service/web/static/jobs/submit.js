// Starting a job exactly once, however often its reply is lost.

import { call, path } from "../app/api.js";
import { goUnlessLeft } from "../app/navigation.js";

// Changes only when a reply arrives, so that until then one request keeps one idempotency key.
const NONCE = "wardrank.submission";

/** Submits a job and shows its page. `wording` says how this page names things in a refusal. */
export async function startJob(request, wording) {
  const go = goUnlessLeft();
  const nonce =
    sessionStorage.getItem(NONCE) ?? crypto.getRandomValues(new Uint32Array(3)).join("");
  sessionStorage.setItem(NONCE, nonce);
  const headers = { "Idempotency-Key": `${nonce}-${fingerprint(request)}` };
  const { id } = await call("POST", "/v1/jobs", { json: request, headers }).catch((error) => {
    if (error.code === "unreachable") error.message += " Try again: the job will start only once.";
    throw Object.assign(error, { wording });
  });
  sessionStorage.removeItem(NONCE);
  go(path`#/jobs/${id}`);
}

/** FNV-1a of a value's JSON. The browser's own hashes need HTTPS. */
export function fingerprint(value) {
  let hash = 0x811c9dc5;
  for (const letter of JSON.stringify(value))
    hash = Math.imul(hash ^ letter.codePointAt(0), 0x1000193);
  return hash >>> 0;
}
