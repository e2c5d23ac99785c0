// What a caller must send.

import { get, path } from "../app/api.js";
import { h } from "../ui/dom.js";
import { capital, figure, NONE, percent } from "../ui/format.js";
import { pagedTable } from "../ui/tables.js";

const SHOWN = 12;

export const rangeInWords = ({ range }) => range?.map(figure).join(" to ");

export async function inputsTab({ ref }) {
  const { inputs, id_column: id, timeline } = await get(path`/v1/models/${ref}/schema`);
  const values = ({ categories }) =>
    categories && categories.slice(0, SHOWN).join(", ") + (categories.length > SHOWN ? ", …" : "");
  const columns = [
    { title: "Column", kind: "name", cell: ({ name }) => name },
    { title: "Shown as", cell: ({ label }) => label },
    {
      title: "Type",
      cell: ({ type, readings }) => (readings ? `Readings: ${readings.holds}` : capital(type)),
    },
    { title: "Values", cell: (item) => values(item) ?? rangeInWords(item) ?? NONE },
    { title: "Unit", cell: ({ unit }) => unit ?? NONE },
    { title: "Missing in training", kind: "number", cell: (item) => percent(item.missing_share) },
  ];
  const echoed = id ? ` The column ${id} is echoed as each patient’s id.` : "";
  const needs = timeline
    ? `This model needs timed readings. Each patient brings the decision time ${timeline.decision}, the readings below, and the other inputs as columns.`
    : "A file of patients needs these columns, in any order.";
  return [
    h("p.hint", `${needs} Others are ignored.${echoed}`),
    pagedTable("Inputs", columns, inputs),
  ];
}
