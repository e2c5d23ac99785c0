import { brand, disclosure, notice } from "../ui/content.js";
import { field, input } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { form } from "../ui/forms.js";
import { signIn } from "./api.js";
import { refresh } from "./navigation.js";
import { goToProvider, hasProvider } from "./provider.js";

export async function signInPage(reason) {
  const isOffered = await hasProvider();
  const key = input({
    type: "password",
    required: true,
    autofocus: !isOffered,
    autocomplete: "current-password",
  });
  async function submit() {
    await signIn("session", key.value.trim());
    refresh();
  }
  const withKey = [
    form("Sign in", submit, field("Key", key, "Your admin can make one for you.")),
    h(
      "p.hint",
      "If you run the service, open the link that ",
      h("code", "wardrank serve"),
      " printed, or use the key in the data folder’s ",
      h("code", "admin.key"),
      ".",
    ),
  ];
  return h(
    "main.alone",
    h(
      "div.card.stack",
      brand(),
      h("h1", "Sign in"),
      reason && notice("caution", reason),
      isOffered
        ? [form("Sign in with your work account", goToProvider), disclosure("Use a key", withKey)]
        : withKey,
    ),
  );
}
