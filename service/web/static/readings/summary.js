// A plan's readings in brief, beside its marks.

import { path } from "../app/api.js";
import { datasetName } from "../data/describe.js";
import { failure, notice } from "../ui/content.js";
import { fill, h } from "../ui/dom.js";
import { count, counted } from "../ui/format.js";
import { fetchJoin, joinNotices, mayBeInput } from "./join.js";
import { unfinishedReadings } from "./tables.js";

/** `names` is a promise of the names that can be inputs. */
export function readingsSummary(plan, datasets) {
  const { dataset, readings } = plan;
  const none = Promise.resolve([]);
  if (!plan.hasReadings) return { element: null, names: none };
  const link = h("a", { href: path`#/data/${dataset.id}/readings` }, "Join readings");
  const unfinished = unfinishedReadings(readings, dataset);
  if (unfinished) {
    const element = notice(
      "caution",
      "The readings are not joined yet. On ",
      link,
      `, ${unfinished}`,
    );
    return { element, names: none };
  }
  const files = readings.tables.map((table) => datasets.find(({ id }) => id === table.dataset));
  const from = files.map((file) => (file ? datasetName(file) : "a deleted data set")).join(" and ");
  const [figures, notices] = [h("span", "Checking the join… "), h("div.stack.tight")];
  function show(join) {
    fill(figures, `${count(join.rows_with_readings)} of ${counted(join.rows, "row")} have some. `);
    fill(notices, joinNotices(join));
    const inputs = join.names.filter((item) => item.before > 0 && mayBeInput(item, readings));
    return [...new Set(inputs.map(({ name }) => name))];
  }
  function fail(error) {
    fill(figures);
    fill(notices, failure(error));
    return [];
  }
  const words = `Readings from ${from} are inputs up to ${readings.decision}. `;
  return {
    element: h(
      "div.stack.tight",
      notice("info", words, figures, "See them on ", link, "."),
      notices,
    ),
    names: fetchJoin(plan).then(show, fail),
  };
}
