// Giving a data set the corrections that an earlier one had.

import { call, path, post } from "../app/api.js";
import { areOneTable, corrections } from "./describe.js";

/**
 * The data set to use in place of `dataset`, which is itself if it lacks nothing; and a `note` or
 * a `caution` on what was done. `was` has the earlier data set's `id`, and the references of the
 * `versions` that it trained.
 */
export async function withCorrections(dataset, was, datasets) {
  const earlier = datasets.find(({ id }) => id === was.id);
  const like = earlier?.id ?? was.versions[0];
  const own = dataset.options.like;
  if (!like || dataset.id === was.id || [was.id, ...was.versions].includes(own)) return { dataset };
  const lacking = earlier ? lackedBy(dataset, earlier) : ["those that the model remembers"];
  if (!lacking.length) return { dataset };

  const listed = lacking.join("; ");
  const refused = (why) => ({
    dataset,
    caution: `The earlier corrections were not made (${listed}). ${why} Make them with “Correct”.`,
  });
  if (own) return refused("This file is already read like another.");
  const order = corrections(dataset).length ? " Where they differ, its own come first." : "";
  const note = `The file was read again with the earlier corrections: ${listed}.${order}`;
  const known = datasets.find(
    (other) =>
      other.options.like === like && hasSameShape(other, dataset) && sameCells(other, dataset),
  );
  if (known) return { dataset: known, note };
  try {
    const changes = { like, sheet: dataset.sheet };
    const made = await post(path`/v1/datasets/${dataset.id}/reread`, changes);
    if (hasSameShape(made, dataset)) return { dataset: made, note };
    await call("DELETE", path`/v1/datasets/${made.id}`);
    return refused("This file is laid out another way.");
  } catch (error) {
    if (error.code === "unreachable") throw error;
    return refused(error.message);
  }
}

function lackedBy(dataset, earlier) {
  const had = new Set(corrections(dataset));
  const { like } = earlier.options;
  const isInherited = like && like !== dataset.options.like;
  return [
    ...corrections(earlier).filter((words) => !had.has(words)),
    ...(isInherited ? [`those that ${earlier.name} took over from another file`] : []),
  ];
}

const alike = (one, other) => JSON.stringify(one) === JSON.stringify(other);
const shape = ({ rows, columns }) => [rows, columns.map(({ name }) => name)];
const hasSameShape = (one, other) => areOneTable(one, other) && alike(shape(one), shape(other));

/** Whether `other` has the corrections of `dataset`, and no further ones of its columns. */
const sameCells = (other, dataset) =>
  alike(other.options.columns, dataset.options.columns) &&
  corrections(dataset).every((words) => corrections(other).includes(words));
