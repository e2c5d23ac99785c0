// Numbers as people type them. Not `type=number`, in which a browser may read 2,5 as 25.

const NUMBER = /^[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?$/i;
const AMBIGUOUS = /^[-+]?[1-9]\d{0,2},\d{3}$/; // 1,234 is about one, or over a thousand

const tidy = (text) => text.trim().replace("−", "-");

export const looksLikeNumber = (text) => NUMBER.test(tidy(text));

/** Why `text` cannot be read as a number, or "" if it can or is empty. */
export function numberFault(text) {
  const typed = tidy(text);
  if (AMBIGUOUS.test(typed)) {
    const [whole, decimal] = ["", "."].map((mark) => typed.replace(",", mark));
    return `${typed} could mean two numbers. Type ${whole} or ${decimal}.`;
  }
  return !typed || NUMBER.test(typed)
    ? ""
    : "Type a number, with no unit and no mark between thousands.";
}

/** Null if `text` is empty. NaN if it has a fault, and no request is sent that holds a NaN. */
export function numberOf(text) {
  if (numberFault(text)) return NaN;
  return text.trim() ? Number(tidy(text).replace(",", ".")) : null;
}
