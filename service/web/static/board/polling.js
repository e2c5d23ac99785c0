// Reads and scores an export again and again, and knows when its last list is stale.

import { scoreCases } from "../scoring/cases.js";
import { duration } from "../ui/format.js";

const TIMEOUT = 15_000; // for one round of reading and scoring
const SETTLING = 500; // a new export must stay unchanged for this long

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class Poller {
  scored = null; // the last list, kept on show when a later round fails
  writtenAt = null; // when the export of that list was written
  error = null;
  #succeededAt = Date.now();
  #seen = { stamp: null, at: null };

  /** `every` and `oldest` are in milliseconds. */
  constructor(source, { model, idColumn, every, oldest }) {
    Object.assign(this, { source, model, idColumn, every, oldest });
  }

  async run(signal) {
    while (!signal.aborted) {
      try {
        await this.#round(AbortSignal.timeout(TIMEOUT));
        this.error = null;
      } catch (error) {
        this.error = error;
      }
      await pause(this.every);
    }
  }

  /** Why the list cannot be relied on, or null. Checks the clock too, in case a round hangs. */
  get staleness() {
    if (this.error) return this.error.message;
    const quiet = Date.now() - this.#succeededAt;
    if (quiet > this.every + TIMEOUT) return `Nothing has been scored for ${duration(quiet)}.`;
    return this.scored && this.#tooOld(this.writtenAt);
  }

  #tooOld(writtenAt) {
    const age = Date.now() - writtenAt;
    return age > this.oldest ? `The export has not been written for ${duration(age)}.` : null;
  }

  /** Waits until the export stops changing: a half-written file would look like a shorter list. */
  async #whole(signal) {
    let [before, now] = [this.#seen, await this.source.read(signal)];
    while (now.stamp !== before.stamp || now.body.size !== before.body?.size) {
      if (signal.aborted) throw new Error("The export keeps changing, so it may not be whole.");
      await pause(SETTLING);
      [before, now] = [now, await this.source.read(signal)];
    }
    return now;
  }

  async #round(signal) {
    const { body, stamp, writtenAt } = await this.#whole(signal);
    // A file dated in the future counts as written when first seen, so that it can go stale.
    const at = stamp === this.#seen.stamp ? this.#seen.at : Math.min(writtenAt, Date.now());
    this.#seen = { stamp, body, at };
    const tooOld = this.#tooOld(this.#seen.at);
    if (tooOld) throw new Error(tooOld);
    const query = { explain: true, id_column: this.idColumn };
    this.scored = await scoreCases(this.model, "rank", { body, query, signal });
    this.writtenAt = this.#seen.at;
    this.#succeededAt = Date.now();
  }
}
