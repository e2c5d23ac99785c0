// Figures and times in words. The console's language is English, and so are its numbers.

export const NONE = "–";

const COUNT = new Intl.NumberFormat("en");
// Five significant digits, but a whole number keeps all of its own.
const FIGURE = new Intl.NumberFormat("en", {
  maximumSignificantDigits: 5,
  maximumFractionDigits: 0,
  roundingPriority: "morePrecision",
});
const MOMENT = new Intl.DateTimeFormat("en-GB", { dateStyle: "medium", timeStyle: "short" });
const CLOCK = new Intl.DateTimeFormat("en-GB", { timeStyle: "medium" });

export const count = (number) => COUNT.format(number);
export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const figure = (value) => (typeof value === "number" ? FIGURE.format(value) : value);
export const moment = (time) => (time ? MOMENT.format(new Date(time)) : NONE);
export const clock = (time) => CLOCK.format(new Date(time));
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const reference = (model) => `${model.name}@${model.version}`;

/** Never rounds to 0% or 100%: such a share is written "<0.1%" or ">99.9%". */
export function percent(share, digits = 1) {
  if (share == null) return NONE;
  const value = 100 * share;
  const step = 10 ** -digits;
  if (value > 0 && value < step) return `<${step.toFixed(digits)}%`;
  if (value < 100 && value > 100 - step) return `>${(100 - step).toFixed(digits)}%`;
  return `${value.toFixed(digits)}%`;
}

export function interval(found, write = (value) => value.toFixed(3)) {
  return found ? `${write(found.estimate)} (${write(found.low)} to ${write(found.high)})` : NONE;
}

export function duration(milliseconds) {
  const seconds = Math.max(0, Math.round(milliseconds / 1000));
  if (seconds < 90) return `${seconds} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800
    ? `${Math.round(seconds / 3600)} h`
    : `${Math.round(seconds / 86400)} days`;
}

/** What a version or a ranking estimates: "Risk of death within 30 days among adults". */
export function meaning({ event, about: { population } }) {
  return `Risk of ${event}${population ? ` among ${population}` : ""}`;
}
