// Choosing a wall screen's model and export.

import { get, getAll, path, withQuery } from "../app/api.js";
import { go } from "../app/navigation.js";
import { isLive, noModels } from "../models/list.js";
import { standsAlone } from "../scoring/trial.js";
import { card, notice, pageHead } from "../ui/content.js";
import { button, field, group, input, listOf, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { dropTarget } from "../ui/files.js";
import { reference } from "../ui/format.js";
import { form } from "../ui/forms.js";
import { keepHandle, servedExport } from "./exports.js";

export async function boardSetupPage({ me }) {
  const head = pageHead(
    "Triage board",
    "A wall screen that keeps ranking a CSV export of the patients who are waiting.",
  );
  const versions = (await getAll("/v1/models")).filter(({ actions }) => actions.includes("rank"));
  const models = versions.filter((item) => isLive(item) || standsAlone(item, versions));
  if (!models.length)
    return h("div.stack", head, noModels(me, "No live model can rank patients yet"));

  const whole = (value, required = true) =>
    input({
      value,
      required,
      pattern: "[1-9]\\d{0,3}",
      inputmode: "numeric",
      title: "A whole number, from 1",
    });
  const [every, oldest, trend] = [whole(30), whole(10), whole(60, false)];
  const model = select(
    models.map((item) => [item.name, item.name + (isLive(item) ? "" : " (not live)")]),
    null,
    // A failure is reported when the form is sent, which asks again.
    { onchange: () => adapt().catch(() => {}) },
  );
  const [title, nameColumn, idColumn] = [input({ value: "Waiting room" }), input(), input()];
  const patients = exportField("The export", "Or its address on this host", {
    example: "/exports/waiting.csv",
    hint: "For an export that your proxy serves beside Wardrank. The board’s address can then be a kiosk’s start page.",
  });
  const readings = exportField("The exports of timed readings", "Or the readings’ addresses", {
    example: "/exports/vitals.csv; /exports/labs.csv",
    hint: "This model needs every reading in its window. Set addresses apart by semicolons.",
    several: true,
  });
  readings.element.hidden = true;

  async function adapt() {
    const version = models.find(({ name }) => name === model.value);
    const schema = await get(path`/v1/models/${reference(version)}/schema`);
    if (version.name !== model.value) return adapt();
    readings.element.hidden = !schema.timeline;
    idColumn.placeholder = schema.id_column ?? "";
    return { ...schema, answers: isLive(version) || schema.silent_trial };
  }

  async function submit() {
    const { timeline, answers } = await adapt();
    if (!answers)
      throw new Error(
        `${model.value} has no live version, and is not recorded for a silent trial.`,
      );
    const own = await patients.read("Choose the export’s file, or give its address.");
    const timed =
      timeline &&
      (await readings.read(
        `${model.value} needs timed readings. Choose their files, or give their addresses.`,
      ));
    go(
      withQuery("#/board/wall", {
        model: model.value,
        title: title.value,
        export: own.addresses,
        file: own.files,
        readings: timed?.addresses,
        readings_file: timed?.files,
        id: nameColumn.value.trim(),
        patient: idColumn.value.trim(),
        every: every.value,
        oldest: oldest.value,
        trend: trend.value,
      }),
    );
  }

  await adapt().catch(() => {});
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
          patients.element,
          readings.element,
          h(
            "div.halves",
            field(
              "Show each patient by",
              nameColumn,
              "A column such as a bed. The id, if left empty.",
            ),
            field(
              "Id column",
              idColumn,
              "The patient’s own id, never a bed. Trends and the record of decisions go by it.",
            ),
          ),
          h(
            "div.fields",
            field("Read it every (seconds)", every),
            field("Stale after (minutes)", oldest, "Since it was last written."),
            field("Trend over (minutes)", trend, "Left empty, none is shown."),
          ),
        ),
      ),
    ),
  );
}

/** An export, as a file or an address; or `several` of either. */
function exportField(legend, label, { example, hint, several }) {
  let handles = [];
  const chosen = h("span.hint", { role: "status" });
  const address = input({ placeholder: example, oninput: () => choose([]) });

  function choose(given) {
    handles = given;
    if (handles.length) address.value = "";
    fill(chosen, handles.map(({ name }) => `File: ${name}`).join(". "));
  }

  async function read(lacking) {
    if (handles.length > 1 && !several) throw new Error("Choose one file of patients.");
    if (!handles.length && !address.value.trim()) throw new Error(lacking);
    for (const own of listOf(address.value)) servedExport(own);
    const keys = await Promise.all(handles.map(keepHandle));
    return { addresses: address.value.trim(), files: keys.join(";") };
  }

  const body = h("div.stack", fileChooser(choose, chosen, several), field(label, address, hint));
  return { element: group(legend, body), read };
}

function fileChooser(choose, chosen, several) {
  if (!window.showOpenFilePicker) {
    return h(
      "p.hint",
      "This browser cannot keep reading a file. Chrome and Edge can, over HTTPS or on localhost.",
    );
  }
  // The promise rejects if the picker is closed without a choice.
  const pick = () => showOpenFilePicker({ multiple: Boolean(several) }).then(choose, () => {});
  const files = several ? "the files together" : "the file";
  const zone = h(
    "div.drop",
    h("span", `Drop ${files} here, from this computer or a shared drive`),
    button(`Choose ${files}`, pick),
    chosen,
  );
  return dropTarget(zone, ({ items }) => {
    const dropped = [...items].filter(({ kind }) => kind === "file");
    Promise.all(dropped.map((item) => item.getAsFileSystemHandle())).then(choose);
  });
}
