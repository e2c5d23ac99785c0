// A version's FHIR mapping: where each input is found in a patient's record.

import { call, get, getAll, path } from "../app/api.js";
import { refresh } from "../app/navigation.js";
import { labelsOf } from "../scoring/cases.js";
import { badge, card, disclosure, notice, said } from "../ui/content.js";
import { button, field } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { moment } from "../ui/format.js";
import { ask, form, withoutEnter } from "../ui/forms.js";
import { pagedTable, table } from "../ui/tables.js";
import { dryRunCard } from "./dry-run.js";
import { changeSource, editor, sourceInWords } from "./sources.js";

// The labels of this page's controls, for the service's messages.
const CONTROLS = {
  any_value: "Each one is an event",
  applies_to: "Whom the model is for",
  codes: "Other codes",
  condition: "Codes",
  encounter_classes: "Encounter classes",
  inputs: "Inputs",
  loinc: "LOINC codes",
  max_age: "Oldest age",
  max_age_hours: "Oldest reading",
  min_age: "Youngest age",
  text: "Read its words",
  unit: "Unit",
  values: "Translations",
  within_days: "Counts within",
};

export async function mappingTab({ ref }) {
  const address = path`/v1/models/${ref}/fhir-mapping`;
  const [revisions, schema] = await Promise.all([
    getAll(`${address}/revisions`),
    get(path`/v1/models/${ref}/schema`),
  ]);
  const inForce = revisions[0]?.mapping ? revisions[0] : null;
  const draft = inForce ? null : await get(`${address}/draft`);
  const wording = {
    controls: CONTROLS,
    labels: labelsOf(schema),
  };
  let mapping = structuredClone((inForce ?? draft).mapping);
  const [fields, unsaved] = [withoutEnter(h("div.stack")), h("div.slot", { role: "status" })];
  const text = h("textarea", { rows: 14, spellcheck: "false", onchange: takeText });
  const dryRun = dryRunCard(ref, withMapping);

  async function withMapping(work) {
    if (!text.reportValidity()) throw new Error(text.validationMessage);
    return work(mapping).catch((error) => {
      // `inputs.age.patient.unit` is the unit of age: its third step names the kind of source.
      error.message = error.message.replace(
        /`(?:mapping\.)?inputs\.([^`.]+)(?:\.\w+)?/g,
        "`columns.$1",
      );
      throw Object.assign(error, { wording });
    });
  }

  function edited() {
    dryRun.clear();
    text.form.querySelector("[role=alert]")?.remove(); // It was about the mapping as it stood.
    if (inForce && !unsaved.firstChild)
      fill(unsaved, notice("info", "Your changes are not in force yet."));
  }

  function writeText() {
    text.value = JSON.stringify(mapping, null, 2);
    text.setCustomValidity("");
  }

  function fieldEdited() {
    writeText();
    edited();
  }

  function takeText() {
    const before = mapping;
    try {
      mapping = JSON.parse(text.value);
      draw();
      text.setCustomValidity("");
    } catch (error) {
      mapping = before;
      text.setCustomValidity(`The mapping’s JSON cannot be read: ${error.message}`);
    }
    edited();
  }

  function change(item, cell) {
    changeSource(item, mapping.inputs[item.name], (source) => {
      mapping.inputs[item.name] = source;
      fill(cell, sourceCell(source, item));
      fieldEdited();
    });
  }

  function draw() {
    const items = schema.inputs.filter(
      ({ name }, k) => schema.inputs.findIndex((item) => item.name === name) === k,
    );
    const columns = [
      { title: "Input", kind: "name", cell: ({ label }) => label },
      {
        title: "Read from",
        kind: "words",
        cell: (item) => sourceCell(mapping.inputs[item.name], item),
      },
      {
        title: h("span.unseen", "Actions"),
        kind: "number",
        cell: (item) =>
          button("Change", ({ target }) => change(item, target.closest("tr").cells[1]), {
            look: "quiet",
            label: `Change ${item.label}`,
          }),
      },
    ];
    const [population, whole] = [editor((mapping.applies_to ??= {})), editor(mapping)];
    fill(
      fields,
      pagedTable("Sources", columns, items),
      h("h3", "Whom the model is for"),
      h(
        "div.fields",
        { oninput: fieldEdited },
        population.number("min_age", "Youngest age (years)"),
        population.number("max_age", "Oldest age (years)"),
        population.list("encounter_classes", "Encounter classes (a; b)", "Such as EMER."),
        whole.text("time_zone", "Time zone", "Such as Europe/Oslo."),
      ),
    );
  }

  const put = () => withMapping((json) => call("PUT", address, { json })).then(refresh);
  draw();
  writeText();
  return [
    card(
      ["The FHIR mapping ", inForce ? badge("live", "In force") : badge("idle", "A draft")],
      inForce
        ? h(
            "div.spread",
            h("p", `Revision ${inForce.revision}. ${origin(inForce)}.`),
            button("Remove", () => remove(ref, address)),
          )
        : [
            h(
              "p",
              `${ref} gives no cards or assessments in the record system until it has one. This draft is guessed from the columns’ names.`,
            ),
            notice(
              "info",
              h("strong", "To check in the draft"),
              h(
                "ul",
                draft.to_confirm.map((question) => h("li", said(question, wording))),
              ),
            ),
          ],
      form(
        "Put it in force",
        put,
        fields,
        disclosure(
          "The whole mapping as JSON",
          field(
            "JSON",
            text,
            "Paste a mapping here, or set what has no field: ranges, bins, ValueSets.",
          ),
        ),
        unsaved,
      ),
    ),
    dryRun.element,
    revisions.length > 0 && card("Revisions", history(revisions)),
  ];
}

function sourceCell(source, item) {
  return sourceInWords(source, item) ?? h("span.warning", "Nothing: it counts as not measured");
}

function origin({ mapping, inherited_from: parent, created_at: at, created_by: by }) {
  const how = parent ? `Inherited from ${parent}` : mapping ? "Set" : "Removed";
  return `${how} on ${moment(at)} by ${by}`;
}

function history(revisions) {
  const columns = [
    { title: "Revision", kind: "fitted", cell: ({ revision }) => revision },
    { title: "What happened", cell: origin },
  ];
  return table("Revisions", columns, revisions);
}

function remove(ref, address) {
  const work = () => call("DELETE", address).then(refresh);
  ask(
    { title: `Remove the mapping of ${ref}?`, action: "Remove it", danger: true, work },
    h("p", "This version’s cards and assessments in the record system stop at once."),
  );
}
