// Signing in at the site's OpenID Connect provider, and coming back from it.

import { Refusal, get, post, signIn } from "./api.js";

const ATTEMPT = "wardrank.attempt";
// On a shared computer the provider still remembers whoever came before, so it must ask again.
const USED = "wardrank.provider-used";

export const hasProvider = () =>
  get("/console/provider").then(
    ({ offered }) => offered,
    () => false,
  );

export const isBackFromProvider = () => new URLSearchParams(location.search).has("state");

export async function goToProvider() {
  const afresh = localStorage.getItem(USED) !== null;
  const { url, ...attempt } = await post("/console/provider", { afresh });
  sessionStorage.setItem(ATTEMPT, JSON.stringify({ ...attempt, page: location.hash }));
  location.assign(url);
}

/** Opens the session, and puts back the address of the page that was asked for. */
export async function finishWithProvider() {
  const answer = new URLSearchParams(location.search);
  const attempt = JSON.parse(sessionStorage.getItem(ATTEMPT));
  sessionStorage.removeItem(ATTEMPT);
  history.replaceState(null, "", `/${attempt?.page ?? ""}`);
  if (attempt?.state !== answer.get("state")) {
    throw new Refusal("other_attempt", "That sign-in was not begun in this tab. Try again here.");
  }
  if (!answer.has("code")) {
    const cause = answer.get("error_description") ?? answer.get("error");
    throw new Refusal("sign_in_refused", `The provider refused the sign-in (${cause}).`);
  }
  localStorage.setItem(USED, "yes");
  await signIn("code", attempt.verifier, { code: answer.get("code") });
}
