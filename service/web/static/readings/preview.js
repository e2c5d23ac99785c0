// What a join gives: its figures, one patient's timeline, and the names.

import { failure, notice, tiles } from "../ui/content.js";
import { button, input } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { count, counted, NONE, percent } from "../ui/format.js";
import { withoutEnter } from "../ui/forms.js";
import { pagedTable } from "../ui/tables.js";
import { span, timelineChart } from "./chart.js";
import { CONTROLS } from "./editor.js";
import { fetchJoin, joinNotices, mayBeInput } from "./join.js";
import { unfinishedReadings } from "./tables.js";

/** Call `update()` when `subject` has changed. With `choosing`, names can be held back. */
export function joinPreview(subject, { choosing } = {}) {
  const [element, figures, drawing, names] = [0, 1, 2, 3].map(() => h("div.stack"));
  const status = h("p.hint", { role: "status" });
  let [shown, wanted, isAsking] = [null, null, false];
  const chooser = patientChooser(() => shown, ask);
  const body = [figures, h("div.stack.tight", chooser, drawing), names];

  // One question at a time, and then only the newest: each reads all of the tables.
  async function ask(patient) {
    wanted = { patient };
    if (isAsking) return;
    isAsking = names.inert = true;
    for (let asked; asked !== wanted;) {
      asked = wanted;
      const draw = await answer(asked.patient);
      if (asked === wanted) draw();
    }
    isAsking = names.inert = false;
    element.classList.remove("outdated");
    fill(status);
  }

  async function answer(patient) {
    const { readings, dataset } = subject;
    if (!readings.tables.length) return () => fill(element);
    const unfinished = unfinishedReadings(readings, dataset);
    if (unfinished) return () => fill(element, notice("info", `To see the join, ${unfinished}`));
    element.classList.add("outdated");
    fill(status, "Joining the tables…");
    try {
      const join = await fetchJoin(subject, patient);
      return () => show(join);
    } catch (error) {
      return () => fill(patient ? drawing : element, failure(error));
    }
  }

  function show(join) {
    shown = join;
    fill(figures, joinNotices(join), joinFigures(join));
    fill(drawing, patientTimeline(join, subject.readings));
    fill(names, join.names.length > 0 && namesTable(join, subject.readings, choosing));
    if (figures.parentNode !== element) fill(element, body);
  }

  ask();
  return { element: h("div.stack", status, element), update: () => ask() };
}

function joinFigures(join) {
  const of = (part, whole) => [
    percent(part / (whole || 1), 0),
    `${count(part)} of ${count(whole)}`,
  ];
  const [before, after] = [join.usual_hours_before, join.usual_hours_after];
  const side = (hours, usual, other) => (hours < 0 ? other : usual);
  const ending = `${side(before, "before", "after")} the decision, and ends ${span(after)} ${side(after, "after", "before")} it`;
  return tiles([
    ["Rows with readings", ...of(join.rows_with_readings, join.rows)],
    ["Readings with a row", ...of(join.readings - join.unmatched_readings, join.readings)],
    ["Known at the decision", ...of(join.known_readings, join.readings)],
    before === null
      ? ["A usual record starts", NONE]
      : ["A usual record starts", span(before), ending],
  ]);
}

function patientChooser(shown, ask) {
  const step = (by) => () => ask({ row: (shown().patient.row + by + shown().rows) % shown().rows });
  const find = () => key.value.trim() && ask({ key: key.value });
  const key = input({
    "aria-label": "Key of a patient",
    placeholder: "Key of a patient",
    onkeydown: (event) => event.key === "Enter" && find(),
  });
  return withoutEnter(
    h(
      "div.spread",
      h("h2", "One patient’s timeline"),
      h(
        "div.row",
        h("span.row", button("Previous patient", step(-1)), button("Next patient", step(1))),
        h("span.row", key, button("Show", find)),
      ),
    ),
  );
}

function patientTimeline({ patient, rows }, { tables, decision }) {
  const { key, row, series, names } = patient;
  const at = patient.decision ? `${decision} is ${patient.decision}` : `${decision} is empty`;
  return [
    h(
      "p",
      h("strong", `${tables[0].key} ${key ?? NONE}`),
      `, row ${count(row + 1)} of ${count(rows)}; ${at}.`,
    ),
    series.length
      ? timelineChart(patient)
      : notice("caution", "This row has no timed readings, or no time of decision."),
    names > series.length &&
      h("p.hint", `${counted(names - series.length, "rarer name")} not drawn.`),
  ];
}

function namesTable({ names, rows }, readings, choosing) {
  function hold(item, isAllowed) {
    const own = names.filter(({ table }) => table === item.table);
    const allowed = own.filter((other) =>
      other === item ? isAllowed : mayBeInput(other, readings),
    );
    readings.tables[item.table].use =
      allowed.length < own.length ? allowed.map(({ name }) => name) : null;
  }
  const box = (item) =>
    h("input", {
      type: "checkbox",
      "aria-label": `${item.name} may be an input`,
      checked: mayBeInput(item, readings),
      onchange: ({ target }) => hold(item, target.checked),
    });
  const columns = [
    { title: "Name", kind: "name", cell: ({ name }) => name },
    readings.tables.length > 1 && {
      title: "Table",
      kind: "number",
      cell: ({ table }) => table + 1,
    },
    {
      title: "Rows with it by then",
      kind: "number",
      cell: ({ before }) => percent(before / rows, 0),
    },
    { title: "And later", kind: "number", cell: ({ after }) => percent(after / rows, 0) },
    choosing && { title: CONTROLS.use, cell: box },
  ];
  return [
    h("h2", "What the readings hold"),
    choosing &&
      h(
        "p.hint",
        "Untick a name that is dated before it was really known, such as a diagnosis coded at discharge.",
      ),
    pagedTable("Names of the readings", columns.filter(Boolean), names),
  ];
}
