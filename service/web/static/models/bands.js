// Where the bands are cut, and the site's rules.

import { get, path, post } from "../app/api.js";
import { goUnlessLeft } from "../app/navigation.js";
import { labelsOf } from "../scoring/cases.js";
import { badge, card, notice, said } from "../ui/content.js";
import { field, percentInput, select, shareOf } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count, interval, NONE, percent, reference } from "../ui/format.js";
import { form } from "../ui/forms.js";
import { table } from "../ui/tables.js";
import { rulesEditor } from "./rules.js";

const HIGH_BY = [
  ["share", "A share of the patients"],
  ["risk", "A risk"],
  ["either", "Either"],
];

/** Fields that write into `settings`. */
export function bandFields(settings) {
  const share = (key, required) =>
    percentInput(settings[key] || (key === "high_risk_share" ? 0 : null), {
      required,
      oninput: ({ target }) => (settings[key] = shareOf(target)),
    });
  const byRisk = settings.high_risk_share ? "either" : "risk";
  const by = select(HIGH_BY, settings.high_risk_probability ? byRisk : "share", { onchange });
  const cuts = h("div.stack");
  function onchange() {
    settings.high_risk_share = by.value === "risk" ? 0 : settings.high_risk_share || 0.1;
    if (by.value === "share") settings.high_risk_probability = null;
    draw();
  }
  function draw() {
    fill(
      cuts,
      by.value !== "risk" &&
        field(
          "Share of patients to call high (%)",
          share("high_risk_share", true),
          "As many as you can attend to.",
        ),
      by.value !== "share" &&
        field(
          "Risk from which to call high (%)",
          share("high_risk_probability", true),
          "The chance of the outcome at which you act.",
        ),
    );
  }
  draw();
  return [
    field(
      "Highest event rate to accept in the low band (%)",
      share("low_risk_rate", false),
      "Only your site can say. Left empty, nobody is called low.",
    ),
    field("Set the high band by", by),
    cuts,
  ];
}

export async function bandsTab({ ref }) {
  const [report, schema] = await Promise.all([
    get(path`/v1/models/${ref}/report`),
    get(path`/v1/models/${ref}/schema`),
  ]);
  const settings = schema.bands;
  const labels = labelsOf(schema);
  async function submit() {
    const go = goUnlessLeft();
    const made = await post(path`/v1/models/${ref}/bands`, settings).catch((error) => {
      throw Object.assign(error, { wording: { labels } });
    });
    go(path`#/models/${reference(made)}/versions?changed=bands`);
  }
  const tested = schema.inputs.filter(({ type }) => type !== "date");
  const names = [...new Set(tested.map(({ name }) => name))];
  const rules = rulesEditor(settings.rules, names, async () => schema.red_flags, labels);
  await rules.offer();
  return [
    h("div.pair", servedBands("In validation", report), choices(report.bands)),
    card(
      "Change the bands",
      form(
        "Make a new version",
        submit,
        h("div.gallery", bandFields(settings)),
        rules,
        h(
          "p.hint",
          "Nothing is retrained, and the new version goes live only when you promote it.",
        ),
      ),
    ),
  ];
}

/** The share of patients in each band, with the report's cautions about the bands. */
export function servedBands(title, { bands, findings }) {
  const cautions = findings.filter(({ topic, level }) => topic === "bands" && level === "caution");
  const why = bands.why_no_low_band;
  const cuts = {
    low: bands.low_up_to !== null && `up to ${percent(bands.low_up_to)}`,
    high: bands.high_above !== null && `above ${percent(bands.high_above)}`,
  };
  const columns = [
    { title: "Band", cell: ({ band }) => badge(band) },
    { title: "Risk", cell: ({ band }) => cuts[band] || NONE },
    { title: "Patients", kind: "number", cell: ({ share }) => percent(share) },
    {
      title: "Had the event",
      kind: "number",
      cell: (band) => interval(band.event_rate, (rate) => percent(rate)),
    },
  ];
  return card(
    title,
    table("Bands", columns, bands.table),
    cautions.map(({ text }) => notice("caution", said(text))),
    why && !cautions.some(({ text }) => text.includes(why)) && notice("info", said(why)),
  );
}

function choices(bands) {
  const columns = [
    { title: "Accepted event rate", kind: "number", cell: ({ rate }) => percent(rate) },
    { title: "Patients called low", kind: "number", cell: ({ share }) => percent(share) },
    {
      title: "Events among them",
      kind: "number",
      cell: ({ events, rows }) => (rows ? `${count(events)} of ${count(rows)}` : NONE),
    },
  ];
  return card("What other rates would give", table("Choices of low band", columns, bands.choices));
}
