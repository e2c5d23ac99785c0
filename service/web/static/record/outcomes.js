// Sending what became of the recorded patients.

import { call, get, path } from "../app/api.js";
import { card, disclosure, notice, tiles } from "../ui/content.js";
import { field, input, linkButton } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count, counted } from "../ui/format.js";
import { form } from "../ui/forms.js";

export async function outcomesCard(ref) {
  const schema = await get(path`/v1/models/${ref}/schema`);
  const id = schema.id_column ?? "id";
  const columns = [id, schema.outcome_column, schema.follow_up?.column].filter(Boolean);
  const result = h("div.stack.tight", { role: "status" });
  const file = input({ type: "file", required: true, onchange: () => fill(result) });
  const idColumn = input({ placeholder: id });
  async function submit() {
    fill(result);
    const request = {
      body: new Blob([await file.files[0].arrayBuffer()]),
      query: { id_column: idColumn.value.trim() },
    };
    const taken = await call("POST", path`/v1/models/${ref}/outcomes`, request).catch((error) => {
      if (error.code === "absent_input")
        error.message = `The file needs the columns ${columns.join(", ")}. If its ids have another name, type that under “Id column”.`;
      throw error;
    });
    fill(result, receipt(taken, ref));
  }
  return card(
    "Send outcomes",
    h(
      "p",
      "Send survivals as well as events, as often as you like. The last outcome sent for a patient stands, and an empty one takes it back.",
    ),
    form(
      "Send the outcomes",
      submit,
      h(
        "div.halves",
        field("File of outcomes", file, `With the columns ${columns.join(", ")}.`),
        field("Id column", idColumn, "Only if the file gives it another name."),
      ),
    ),
    result,
  );
}

function receipt(taken, ref) {
  const { unmatched, unmatched_ids: ids } = taken;
  return [
    tiles([
      ["Added", count(taken.added)],
      ["Corrected", count(taken.corrected)],
      taken.withdrawn > 0 && ["Taken back", count(taken.withdrawn)],
      ["Unchanged", count(taken.unchanged)],
    ]),
    unmatched > 0 &&
      notice(
        "caution",
        `No decision was found for ${count(unmatched)} of ${counted(taken.cases, "id")}. Check that ids are written as when the patients were scored.`,
        disclosure(
          ids.length < unmatched ? `The first ${count(ids.length)} of them` : "Show them",
          h("p", ids.join(", ")),
        ),
      ),
    h("p", linkButton("See the performance", path`#/models/${ref}/performance`)),
  ];
}
