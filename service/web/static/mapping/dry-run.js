// What a mapping makes of a site's own Bundles.

import { path, post } from "../app/api.js";
import { card, notice, said, tiles } from "../ui/content.js";
import { field, input, select } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count, NONE, percent } from "../ui/format.js";
import { form } from "../ui/forms.js";
import { pagedTable, table } from "../ui/tables.js";

const TIMES = [
  ["last_reading", "At each patient’s last reading"],
  ["", "Now"],
];

/** `withMapping(work)` gives `work` the mapping on the page. `clear()` withdraws the result. */
export function dryRunCard(ref, withMapping) {
  const result = h("div.stack");
  let edits = 0;
  function clear() {
    edits++;
    fill(result);
  }
  const files = input({
    type: "file",
    accept: ".json",
    multiple: true,
    required: true,
    onchange: clear,
  });
  const at = select(TIMES, null, { onchange: clear });
  async function submit() {
    clear();
    const [asked, chosen] = [edits, [...files.files]];
    const bundles = await Promise.all(chosen.map(readBundle));
    const found = await withMapping((mapping) =>
      post(path`/v1/models/${ref}/fhir-mapping/dry-run`, {
        bundles,
        mapping,
        at: at.value || null,
      }),
    );
    if (asked === edits) fill(result, findings(found, chosen));
  }
  const element = card(
    "Dry run",
    h("p", "See what the mapping above finds in your own records. Nothing is scored or kept."),
    form(
      "Try it",
      submit,
      h(
        "div.halves",
        field("FHIR Bundles", files, "One or more JSON files."),
        field("Decide", at, "Readings in an old export are all too old by now."),
      ),
    ),
    result,
  );
  return { element, clear };
}

async function readBundle(file) {
  try {
    const bundle = JSON.parse(await file.text());
    if (bundle.constructor === Object) return bundle;
  } catch {} // The parser's own message would quote the patient's record.
  throw new Error(`${file.name} is not a FHIR Bundle in JSON.`);
}

function findings({ inside, outside, unknown, refused, inputs, faults, unmapped }, files) {
  const labels = new Map(inputs.map(({ name, label }) => [name, label]));
  const number = (title, key) => ({ title, kind: "number", cell: (item) => count(item[key]) });
  const patients = number("Patients", "patients");
  const listed = (title, columns, items) =>
    items.length > 0 && [h("h3", title), table(title, columns, items)];
  const codeColumns = [
    { title: "Code", kind: "code", cell: ({ code }) => code ?? NONE },
    { title: "Name", cell: ({ display }) => display || NONE },
    patients,
  ];
  return [
    tiles([
      ["The model is for", count(inside)],
      ["It is not for", count(outside)],
      ["Cannot be told", count(unknown)],
    ]),
    refused.map(({ bundle, detail }) => notice("caution", `${files[bundle].name}: `, said(detail))),
    pagedTable(
      "What was found",
      [
        {
          title: "Input",
          kind: "name",
          cell: (item) => item.label + (item.is_series ? " (readings)" : ""),
        },
        number("Found", "found"),
        number("Too old", "stale"),
        number("Unreadable", "unreadable"),
        number("Absent", "absent"),
        { title: "Found here", kind: "number", cell: ({ share }) => percent(share, 0) },
        { title: "In training", kind: "number", cell: (item) => percent(item.training_share, 0) },
      ],
      inputs,
    ),
    h("p.hint", "An input that is found far less often than in training usually has codes below."),
    listed(
      "Why inputs were unreadable",
      [
        { title: "Input", kind: "name", cell: (item) => labels.get(item.input) ?? item.input },
        { title: "Reason", kind: "words", cell: ({ reason }) => said(reason) },
        patients,
      ],
      faults,
    ),
    listed("Conditions that nothing reads", codeColumns, unmapped.conditions),
    listed("Observations that nothing reads", codeColumns, unmapped.observations),
  ];
}
