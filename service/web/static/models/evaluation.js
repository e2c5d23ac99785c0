// Starting an evaluation of a version on other patients.

import { get, getAll, path, post } from "../app/api.js";
import { go } from "../app/navigation.js";
import { card, disclosure, empty } from "../ui/content.js";
import { checkbox, checkboxes, field, input, linkButton, listOf, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted, moment, reference } from "../ui/format.js";
import { form } from "../ui/forms.js";
import { isLive } from "./list.js";

export async function evaluationTab({ version, ref }) {
  const [datasets, versions, { inputs, timeline }] = await Promise.all([
    getAll("/v1/datasets"),
    getAll("/v1/models"),
    get(path`/v1/models/${ref}/schema`),
  ]);
  if (timeline) {
    return empty(
      "This model needs timed readings",
      "The console cannot give it those yet. Use the API, or wardrank evaluate with --readings.",
    );
  }
  const others = datasets.filter(({ sha256 }) => sha256 !== version.dataset_sha256);
  const needed = new Set(inputs.map(({ name }) => name));
  const fit = ({ columns }) => columns.filter(({ name }) => needed.has(name)).length;
  others.sort((a, b) => fit(b) - fit(a));
  if (!others.length) {
    return empty(
      "There are no other patients to test it on",
      "Upload a later period or another site, with the same columns and the outcome.",
      linkButton("Go to the data", "#/data", "primary"),
    );
  }
  const rivals = versions.filter(
    (other) => other.actions.includes("rank") && reference(other) !== ref,
  );
  const compare = new Set(
    rivals.filter((other) => other.name === version.name && isLive(other)).map(reference),
  );
  const options = others.map((item) => [
    item.id,
    `${item.name} (${counted(item.rows, "row")}, ${moment(item.created_at)})`,
  ]);
  const dataset = select(options, null, { onchange: drawColumns });
  const [positive, subgroups, columnFields] = [input(), new Set(), h("div.stack")];
  const excluding = checkbox("Leave out the kinds of row that training left out", {
    checked: true,
  });
  let outcome;

  function drawColumns() {
    const { columns } = others.find(({ id }) => id === dataset.value);
    const categories = columns
      .filter(({ type }) => type === "category")
      .map(({ name }) => [name, name]);
    outcome = select([["", "As in training"], ...columns.map(({ name }) => name)]);
    subgroups.clear();
    fill(
      columnFields,
      field("Outcome", outcome),
      field(
        "Values that are the event",
        positive,
        "Set apart by semicolons. As in training if left empty.",
      ),
      categories.length > 0 && checkboxes("Report separately by", categories, subgroups),
    );
  }

  async function submit() {
    const { id } = await post("/v1/jobs", {
      kind: "evaluate",
      model: ref,
      dataset: dataset.value,
      compare: [...compare],
      outcome: outcome.value || null,
      positive: listOf(positive.value),
      subgroups: [...subgroups],
      training_exclusions: excluding.control.checked,
    });
    go(path`#/jobs/${id}`);
  }

  drawColumns();
  return h(
    "div.narrow",
    card(
      "Test it on patients that it has not seen",
      form(
        "Evaluate",
        submit,
        field(
          "Data set",
          dataset,
          "It needs the model’s inputs and the outcome. The file that trained it is not offered.",
        ),
        rivals.length > 0 &&
          checkboxes(
            "Compare on the same patients with",
            rivals.map((other) => [
              reference(other),
              reference(other) + (isLive(other) ? " (live)" : ""),
            ]),
            compare,
          ),
        disclosure("Outcome and subgroups", columnFields, excluding),
      ),
    ),
  );
}
