// Moving a model's aliases: which version is live, and which is tried in its shadow.

import { call, get, path } from "../app/api.js";
import { refresh } from "../app/navigation.js";
import { evidence } from "../record/figures.js";
import { notice, said } from "../ui/content.js";
import { h } from "../ui/dom.js";
import { reference } from "../ui/format.js";
import { ask } from "../ui/forms.js";

export const isShadow = ({ aliases }) => aliases.includes("shadow");

export const setAlias = ({ name, version }, alias, confirm = false) =>
  call("PUT", path`/v1/models/${name}/aliases/${alias}`, { json: { version, confirm } });
export const deleteAlias = ({ name }, alias) =>
  call("DELETE", path`/v1/models/${name}/aliases/${alias}`);

/** Asks, with how it did on real patients if it is the shadow, and again if callers are affected. */
export async function promote(version, { live, recording, title }) {
  const { name } = version;
  async function move(confirm) {
    await setAlias(version, "live", confirm);
    if (isShadow(version)) await deleteAlias(version, "shadow");
    refresh();
  }
  const work = () =>
    move(false).catch((error) => {
      if (error.code !== "needs_confirmation") throw error;
      ask(
        {
          title: `${reference(version)} changes what wards rely on`,
          action: "Make it live anyway",
          danger: true,
          work: () => move(true),
        },
        h(
          "ul",
          error.changes.map(({ message }) => h("li", said(message))),
        ),
      );
    });
  const here = location.hash;
  const tried = isShadow(version) && recording && (await get(path`/v1/models/${name}/performance`));
  if (location.hash !== here) return; // The user left while the record was being judged.
  const instead = live ? `, in place of version ${live.version}` : "";
  ask(
    { title: `${title}?`, action: "Make it live", work },
    h(
      "p",
      { tabindex: -1, autofocus: Boolean(tried) }, // so that long evidence opens at its top
      `Every ward, board and system that asks for ${name} gets version ${version.version} at once${instead}.`,
    ),
    tried && h("div.stack.wide", evidence(tried, version, live)),
  );
}

export function startShadow(version, { live, shadow, recording }) {
  const [ref, record] = [reference(version), path`#/models/${reference(version)}/record`];
  ask(
    {
      title: `Try ${ref} in the shadow?`,
      action: "Make it the shadow",
      work: () => setAlias(version, "shadow").then(refresh),
    },
    h(
      "p",
      live
        ? `It scores each patient whom ${reference(live)} scores. Nobody sees its answers, and Performance sets the two side by side.`
        : "No version is live, so this is a silent trial: patients are scored and recorded, and callers get no answer.",
      shadow && ` It takes the place of ${reference(shadow)}.`,
    ),
    !recording?.active &&
      notice(
        "caution",
        "A shadow scores nobody until the record of decisions is on. An admin can turn it on under ",
        h(
          "a",
          { href: record, onclick: ({ target }) => target.closest("dialog").close() },
          "Record",
        ),
        ".",
      ),
  );
}

export function endShadow(version, { live }) {
  ask(
    {
      title: `End the trial of ${reference(version)}?`,
      action: "End the trial",
      work: () => deleteAlias(version, "shadow").then(refresh),
    },
    h(
      "p",
      "What it has scored stays under Performance.",
      !live && ` Calls for ${version.name} are refused until a version is promoted.`,
    ),
  );
}
