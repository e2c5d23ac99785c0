// Choosing a wall screen's model and export.

import { get, getAll, path, withQuery } from "../app/api.js";
import { go } from "../app/navigation.js";
import { isLive, noModels } from "../models/list.js";
import { card, notice, pageHead } from "../ui/content.js";
import { button, field, group, input, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { dropTarget } from "../ui/files.js";
import { form } from "../ui/forms.js";
import { keepHandle, servedExport } from "./exports.js";

export async function boardSetupPage({ me }) {
  const head = pageHead(
    "Triage board",
    "A wall screen that keeps ranking a CSV export of the patients who are waiting.",
  );
  const models = (await getAll("/v1/models")).filter(
    (version) => isLive(version) && version.actions.includes("rank"),
  );
  if (!models.length)
    return h("div.stack", head, noModels(me, "No live model can rank patients yet"));

  let handle = null;
  const whole = (value) =>
    input({
      value,
      required: true,
      pattern: "[1-9]\\d{0,3}",
      inputmode: "numeric",
      title: "A whole number, from 1",
    });
  const [every, oldest] = [whole(30), whole(10)];
  const model = select(models.map(({ name }) => name));
  const [title, idColumn] = [input({ value: "Waiting room" }), input()];
  const chosen = h("span.hint", { role: "status" });
  const address = input({ placeholder: "/exports/waiting.csv", oninput: () => choose(null) });

  function choose(given) {
    handle = given;
    if (handle) address.value = "";
    fill(chosen, handle && `File: ${handle.name}`);
  }

  async function submit() {
    if ((await get(path`/v1/models/${model.value}/schema`)).timeline)
      throw new Error(`${model.value} needs timed readings, and the board reads one flat export.`);
    if (address.value) servedExport(address.value);
    else if (!handle) throw new Error("Choose the export’s file, or give its address.");
    go(
      withQuery("#/board/wall", {
        model: model.value,
        title: title.value,
        export: address.value,
        file: handle && (await keepHandle(handle)),
        id: idColumn.value,
        every: every.value,
        oldest: oldest.value,
      }),
    );
  }

  return h(
    "div.stack",
    head,
    h(
      "div.narrow.stack",
      me.role !== "score" &&
        notice(
          "caution",
          `Anybody at the screen could use your ${me.role} key. Sign the wall screen in with a score key.`,
        ),
      card(
        null,
        form(
          "Open the board",
          submit,
          h(
            "div.halves",
            field("Model", model, "Its live version, as that changes."),
            field("Title", title),
          ),
          group(
            "The export",
            h(
              "div.stack",
              fileChooser(choose, chosen),
              field(
                "Or its address on this host",
                address,
                "For an export that your proxy serves beside Wardrank. The board’s address can then be a kiosk’s start page.",
              ),
            ),
          ),
          h(
            "div.fields",
            field("Read it every (seconds)", every),
            field("Stale after (minutes)", oldest, "Since it was last written."),
            field("Id column", idColumn, "The model’s, if left empty."),
          ),
        ),
      ),
    ),
  );
}

function fileChooser(choose, chosen) {
  if (!window.showOpenFilePicker) {
    return h(
      "p.hint",
      "This browser cannot keep reading a file. Chrome and Edge can, over HTTPS or on localhost.",
    );
  }
  // The promise rejects if the picker is closed without a choice.
  const pick = () =>
    showOpenFilePicker().then(
      ([handle]) => choose(handle),
      () => {},
    );
  const zone = h(
    "div.drop",
    h("span", "Drop the file here, from this computer or a shared drive"),
    button("Choose the file", pick),
    chosen,
  );
  return dropTarget(zone, ({ items }) => items[0].getAsFileSystemHandle().then(choose));
}
