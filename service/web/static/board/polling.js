// Reads and scores an export again and again, and knows when its last list is stale.

import { scoreCases } from "../scoring/cases.js";
import { duration } from "../ui/format.js";

const PATIENCE = 15_000; // for one round of reading and scoring

export class Poller {
  scored = null; // the last list, kept on show when a later round fails
  writtenAt = null; // of the export behind that list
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
        await this.#round(AbortSignal.timeout(PATIENCE));
        this.error = null;
      } catch (error) {
        this.error = error;
      }
      await new Promise((resolve) => setTimeout(resolve, this.every));
    }
  }

  /** Why the list cannot be relied on, or null. Told by the clock too, in case a round hangs. */
  get staleness() {
    if (this.error) return this.error.message;
    const quiet = Date.now() - this.#succeededAt;
    if (quiet > this.every + PATIENCE) return `Nothing has been scored for ${duration(quiet)}.`;
    return this.scored && this.#tooOld(this.writtenAt);
  }

  #tooOld(writtenAt) {
    const age = Date.now() - writtenAt;
    return age > this.oldest ? `The export has not been written for ${duration(age)}.` : null;
  }

  async #round(signal) {
    const { body, stamp, writtenAt } = await this.source.read(signal);
    // A file dated in the future must still grow old.
    if (stamp !== this.#seen.stamp) this.#seen = { stamp, at: Math.min(writtenAt, Date.now()) };
    const tooOld = this.#tooOld(this.#seen.at);
    if (tooOld) throw new Error(tooOld);
    const query = { monitor: false, explain: true, id_column: this.idColumn };
    this.scored = await scoreCases(this.model, "rank", { body, query, signal });
    this.writtenAt = this.#seen.at;
    this.#succeededAt = Date.now();
  }
}
