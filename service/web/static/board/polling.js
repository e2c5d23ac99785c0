// Reads and scores an export again and again, and knows when its last list is stale.

import { call, path } from "../app/api.js";
import { casesBody, labelsOf, scoreCases } from "../scoring/cases.js";
import { duration, reference } from "../ui/format.js";
import { withoutAdvice } from "../ui/wording.js";

const TIMEOUT = 15_000; // for one round of reading and scoring
const SETTLING = 500; // a new export must stay unchanged for this long

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

// Refusals that a change to the board's set-up would mend, by their code.
const SET_UP = new Map([
  ["needs_timeline", "This model needs timed readings. Add their export under Set up."],
  ["unsupported_media_type", "This model reads no timed readings. Set the board up without them."],
  ["absent_id", "A silent trial needs each patient’s id. Name its column under Set up."],
]);

export class Poller {
  scored = null; // the last list, kept on show when a later round fails
  schema = null; // of the version that gave it, if that could be fetched
  isSilent = false; // whether the last round was recorded for a silent trial, and so gave no list
  writtenAt = null; // when the oldest export of that round was written
  error = null;
  #succeededAt = Date.now();
  #seen = [];

  /** `sources` are the patients' export, then any of readings. Times are in milliseconds. */
  constructor(sources, { model, query, every, oldest, onlist }) {
    Object.assign(this, { sources, model, query, every, oldest, onlist });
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
    if (this.error) {
      const { code, message } = this.error;
      return SET_UP.get(code) ?? withoutAdvice(message, { labels: labelsOf(this.schema) });
    }
    const quiet = Date.now() - this.#succeededAt;
    if (quiet > this.every + TIMEOUT) return `Nothing has been scored for ${duration(quiet)}.`;
    return this.writtenAt && this.#tooOld(this.writtenAt, "The export");
  }

  #tooOld(writtenAt, subject) {
    const age = Date.now() - writtenAt;
    return age > this.oldest ? `${subject} has not been written for ${duration(age)}.` : null;
  }

  /** Waits until the exports stop changing: a half-written file would look like a shorter list. */
  async #whole(signal) {
    const read = () => Promise.all(this.sources.map((source) => source.read(signal)));
    let [before, now] = [this.#seen, await read()];
    const differs = ({ stamp, body }, k) =>
      stamp !== before[k]?.stamp || body.size !== before[k].body.size;
    while (now.some(differs)) {
      if (signal.aborted) throw new Error("The export keeps changing, so it may not be whole.");
      await pause(SETTLING);
      [before, now] = [now, await read()];
    }
    return now;
  }

  async #round(signal) {
    this.#seen = (await this.#whole(signal)).map(({ body, stamp, writtenAt }, k) => {
      const before = this.#seen[k];
      // A file dated in the future counts as written when first seen, so that it can go stale.
      return {
        stamp,
        body,
        at: stamp === before?.stamp ? before.at : Math.min(writtenAt, Date.now()),
      };
    });
    for (const [k, { at }] of this.#seen.entries()) {
      const tooOld = this.#tooOld(at, this.sources[k].subject);
      if (tooOld) throw new Error(tooOld);
    }
    const [cases, ...readings] = this.#seen.map(({ body }) => body);
    const request = {
      body: casesBody(cases, readings),
      query: { explain: true, ...this.query },
      signal,
    };
    const scored = await scoreCases(this.model, "rank", request).catch((error) =>
      error.code === "silent_trial" ? null : Promise.reject(error),
    );
    if (scored) this.schema = await this.#schemaOf(reference(scored.model), signal);
    Object.assign(this, { scored, isSilent: !scored });
    this.onlist(scored);
    this.writtenAt = Math.min(...this.#seen.map(({ at }) => at));
    this.#succeededAt = Date.now();
  }

  /** A list is worth showing without its labels, so a failure here waits for the next round. */
  async #schemaOf(ref, signal) {
    if (this.schema && reference(this.schema.model) === ref) return this.schema;
    return call("GET", path`/v1/models/${ref}/schema`, { signal }).catch(() => null);
  }
}
