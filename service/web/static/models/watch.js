// Polls the aliases, since the live version can change while a page is open.

import { getAll } from "../app/api.js";
import { reference } from "../ui/format.js";

const EVERY = 10_000;

const aliasing = (versions) =>
  JSON.stringify(
    versions
      .filter(({ aliases }) => aliases.length)
      .map((item) => [reference(item), item.aliases, item.retired]),
  );

/**
 * Calls `changed(versions)` whenever an alias has moved, or a model has been retired or brought
 * back, since `versions` were listed by `query`.
 * Returns a function that checks at once, and rejects if the request fails.
 */
export function watchAliases(versions, { query, signal }, changed) {
  let known = aliasing(versions);
  let looking = Promise.resolve();
  async function compare() {
    const latest = await getAll("/v1/models", query);
    if (signal.aborted || aliasing(latest) === known) return;
    await changed(latest);
    known = aliasing(latest);
  }
  // One at a time, so that an older answer cannot follow a newer.
  const look = () => (looking = looking.then(compare, compare));
  const glance = () => document.hidden || look().catch(() => {}); // The next one tries again.
  if (!signal.aborted) {
    const timer = setInterval(glance, EVERY);
    signal.addEventListener("abort", () => clearInterval(timer));
    document.addEventListener("visibilitychange", glance, { signal });
  }
  return look;
}
