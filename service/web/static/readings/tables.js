// Which tables of readings belong to a cohort, and which of their columns hold what.

// The first of each is the service's own default.
const GUESSES = {
  key: [/^subject_id$/, /(^|[^a-z])(id|key|mrn)$/i, /id$|stay|visit|patient/i, /./],
  time: [/^time$/, /time|date|offset/i],
  name: [/^code$/, /^name$/, /name|item|test|variable|parameter|code/i],
  value: [/^numeric_value$/, /^value$/, /value|result/i],
};

export const noReadings = () => ({ decision: null, unit: null, zone: null, tables: [] });

export const decisionType = ({ decision }, cohort) =>
  cohort.columns.find(({ name }) => name === decision)?.type;

/** Keeps what `table` says where `dataset` has those columns, and guesses the rest. */
export function fitLayout(table, dataset, cohort) {
  const [names, own] = [dataset, cohort].map(({ columns }) => columns.map(({ name }) => name));
  const hadName = names.includes(table.name);
  const taken = [];
  for (const [field, patterns] of Object.entries(GUESSES)) {
    const free = names.filter(
      (name) => !taken.includes(name) && (field !== "key" || own.includes(name)),
    );
    // Names that had no values are events, and must not be given some.
    const tried = field === "value" && hadName && !table.value ? patterns.slice(0, 2) : patterns;
    const guess = tried.map((pattern) => free.find((name) => pattern.test(name))).find(Boolean);
    table[field] = free.includes(table[field]) ? table[field] : (guess ?? null);
    if (!table.wide || taken.length < 2) taken.push(table[field]);
  }
  table.wide ??= !table.name;
  table.dataset = dataset.id;
  const measured = names.filter((name) => name !== table.key && name !== table.time);
  const wanted = new Set(table.columns?.map((name) => name.toLowerCase()));
  table.columns = measured.filter((name) => wanted.has(name.toLowerCase()));
  return table;
}

/** From a job's `timeline`. Other rows need other readings, so then only the layouts are kept. */
export function readingsFrom(timeline, cohort, datasets, areSameRows) {
  const specs = [timeline ?? []].flat();
  const shared = (field) => specs.find((spec) => spec[field])?.[field] ?? null;
  function table({ dataset: id, decision, unit, zone, ...layout }) {
    const own = { ...layout, wide: layout.columns.length > 0 };
    const dataset = areSameRows && datasets.find((other) => other.id === id);
    return dataset ? fitLayout(own, dataset, cohort) : { ...own, dataset: null, like: id };
  }
  const decision = shared("decision") ?? "prediction_time";
  return { decision, unit: shared("unit"), zone: shared("zone"), tables: specs.map(table) };
}

/** What must still be chosen, in words; or null. */
export function unfinishedReadings(readings, cohort) {
  for (const [place, table] of readings.tables.entries()) {
    const lacking = [
      !table.dataset && "Data set of readings",
      !table.key && "Key",
      !table.time && "Time of the reading",
      table.wide ? !table.columns.length && "Measurements" : !table.name && "Name",
    ].find(Boolean);
    if (lacking) return `choose “${lacking}” for table ${place + 1}.`;
  }
  if (!readings.tables.length) return null;
  const type = decisionType(readings, cohort);
  if (!type) return "choose “Time of the decision”.";
  return type === "number" && !readings.unit ? "choose “Unit of the times”." : null;
}

/** A job's `timeline`, or undefined while there is none to give. */
export function timelineOf(readings, cohort) {
  if (!readings.tables.length || unfinishedReadings(readings, cohort)) return undefined;
  const { decision, unit, zone } = readings;
  const clock = decisionType(readings, cohort) === "number" ? { unit } : { zone };
  const specs = readings.tables.map(({ dataset, key, time, name, value, columns, wide, use }) => ({
    dataset,
    key,
    decision,
    time,
    ...(wide ? { columns } : { name, value }),
    ...clock,
    use,
  }));
  return specs.length === 1 ? specs[0] : specs;
}
