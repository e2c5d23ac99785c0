// Which way each patient's risk last moved. It is kept in memory alone, so a reload starts again.

import { repeatedIds } from "../scoring/cases.js";
import { reference } from "../ui/format.js";

// A move counts if it changes the odds by a quarter, and the risk by a percentage point.
const ODDS_RATIO = 1.25;
const POINT = 0.01;

const logOdds = (risk) => Math.log(risk / (1 - risk));
const isMove = (from, to) =>
  Math.abs(to - from) >= POINT && Math.abs(logOdds(to) - logOdds(from)) >= Math.log(ODDS_RATIO);

export class Trends {
  since = null; // the time from which lists can be compared
  #version = null;
  #risks = new Map(); // by the patient's id: each `{risk, at}`, where `at` is when it was last seen

  /** `span` is how many milliseconds to look back. */
  constructor(span) {
    this.span = span;
  }

  /** Takes each list in turn, or null for a round that gave none. */
  add(scored) {
    const version = scored && reference(scored.model);
    // Another version's risks differ although the patient does not.
    if (version !== this.#version) [this.#risks, this.since] = [new Map(), null];
    this.#version = version;
    if (!scored) return;
    const [now, repeated] = [Date.parse(scored.audit.at), repeatedIds(scored.cases)];
    this.since = Math.max(this.since ?? now, now - this.span);
    // Whoever has left, has no risk, or cannot be told from another row is forgotten.
    const before = this.#risks;
    this.#risks = new Map();
    for (const { id, probability: risk } of scored.cases) {
      if (id === null || risk === null || repeated.has(String(id))) continue;
      const past = (before.get(String(id)) ?? []).filter(({ at }) => at >= this.since);
      if (past.length > 1 && past.at(-1).risk === risk) past.pop();
      this.#risks.set(String(id), [...past, { risk, at: now }]);
    }
  }

  /**
   * `{way, from}`, or null with nothing to compare. It goes by the latest move, so that a patient
   * who got better and then worse is rising.
   */
  of({ id }) {
    const risks = id === null ? [] : (this.#risks.get(String(id)) ?? []);
    if (risks.length < 2) return null;
    const { risk } = risks.at(-1);
    const from = risks.findLast((past) => isMove(past.risk, risk));
    return { way: from ? (risk > from.risk ? "rising" : "falling") : "level", from };
  }
}
