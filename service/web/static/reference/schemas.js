// JSON Schema in words.

import { prose } from "../ui/content.js";
import { h } from "../ui/dom.js";
import { table } from "../ui/tables.js";

const LIMITS = {
  minimum: "from",
  exclusiveMinimum: "above",
  maximum: "to",
  exclusiveMaximum: "below",
};

export function typeOf(schema) {
  const either = (items) => items.map((item, k) => [k ? " or " : "", item]);
  if (schema.$ref) {
    const name = schema.$ref.split("/").at(-1);
    return h("a", { href: `#schema-${name}` }, name);
  }
  const options = schema.anyOf ?? schema.oneOf;
  if (options) return either(options.map(typeOf));
  if (schema.enum || "const" in schema)
    return either((schema.enum ?? [schema.const]).map((value) => h("code", String(value))));
  if (schema.items) return ["list of (", typeOf(schema.items), ")"];
  if (schema.properties)
    return [
      "{",
      Object.entries(schema.properties).map(([name, item], k) => [
        k ? ", " : "",
        name,
        ": ",
        typeOf(item),
      ]),
      "}",
    ];
  if (schema.additionalProperties instanceof Object)
    return ["map to (", typeOf(schema.additionalProperties), ")"];
  const limits = Object.entries(LIMITS)
    .filter(([key]) => key in schema)
    .map(([key, word]) => ` ${word} ${schema[key]}`);
  return [schema.format ?? schema.type ?? "anything", limits];
}

/** `fields` are `{name, schema, required, note}`. */
export function fieldsTable(label, fields) {
  return table(
    label,
    [
      {
        title: "Name",
        kind: "nowrap",
        cell: ({ name, note }) => [h("code", name), note && h("span.hint", ` ${note}`)],
      },
      { title: "Type", cell: ({ schema }) => typeOf(schema) },
      {
        title: "Default",
        cell: ({ schema, required }) =>
          required ? "required" : "default" in schema && h("code", JSON.stringify(schema.default)),
      },
      { title: "Meaning", cell: ({ schema }) => prose(schema.description ?? "") },
    ],
    fields,
  );
}
