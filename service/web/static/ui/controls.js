// Buttons and inputs.

import { h, newId } from "./dom.js";
import { looksLikeNumber, numberFault, numberOf } from "./numbers.js";

/** `look` is primary, danger or quiet. `label` names a button whose text is repeated on a page. */
export function button(text, onclick, { look, label } = {}) {
  return h(
    `button.button${look ? `.${look}` : ""}`,
    { type: "button", onclick, "aria-label": label },
    text,
  );
}

export function linkButton(text, href, look) {
  return h(`a.button${look ? `.${look}` : ""}`, { href }, text);
}

export function input(attributes) {
  // Spelling checkers may send what is typed to their makers.
  return h("input", { type: "text", autocomplete: "off", spellcheck: "false", ...attributes });
}

/** `options` are values, or [value, text] pairs. */
export function select(options, value, attributes = {}) {
  const pairs = options.map((option) => (Array.isArray(option) ? option : [option, option]));
  const option = ([own, text]) => h("option", { value: own, selected: own === value }, text);
  return h("select", attributes, pairs.map(option));
}

export function field(label, control, hint) {
  control.id = newId();
  if (hint) control.setAttribute("aria-describedby", `${control.id}-hint`);
  return h(
    "div.field",
    h("label", { for: control.id }, label),
    control,
    hint && h("p.hint", { id: `${control.id}-hint` }, hint),
  );
}

/** A labelled box, whose `control` is the input. */
export function checkbox(label, attributes) {
  return h("label.check", h("input", { type: "checkbox", ...attributes }), h("span", label));
}

export function group(legend, ...children) {
  return h("fieldset", h("legend", legend), children);
}

/** Boxes for choosing among `options`, which are [value, text] pairs; `chosen` is a Set. */
export function checkboxes(legend, options, chosen) {
  const box = ([value, text]) =>
    checkbox(text, {
      checked: chosen.has(value),
      onchange: ({ target }) => (target.checked ? chosen.add(value) : chosen.delete(value)),
    });
  return group(legend, h("div.choices", options.map(box)));
}

export function nameInput(attributes) {
  const title = "Letters, digits, dots, hyphens and underscores, with no spaces";
  return input({
    required: true,
    pattern: "[A-Za-z0-9][A-Za-z0-9._\\-]{0,63}",
    title,
    ...attributes,
  });
}

/**
 * A number, with a decimal point or comma. Its form is not sent while it cannot be read. Read it
 * with `numberOf`. `fault(text)` gives a further reason to refuse it. `orText` lets through what
 * does not look like a number, such as a date.
 */
export function numberInput({ fault, orText, ...attributes } = {}) {
  const control = input({ inputmode: orText ? null : "decimal", ...attributes });
  function check() {
    const { value } = control;
    const free = !value.trim() || (orText && !looksLikeNumber(value));
    control.setCustomValidity(free ? "" : numberFault(value) || fault?.(value) || "");
  }
  control.addEventListener("input", check);
  check();
  return control;
}

/** A share, typed as a percentage. Read it with `shareOf`. */
export function percentInput(share, attributes) {
  const value = share == null ? null : Number((100 * share).toPrecision(12));
  const fault = (text) =>
    (numberOf(text) < 0 || numberOf(text) >= 100) && "Type a percentage below 100.";
  return numberInput({ value, fault, ...attributes });
}

// A browser cannot point to a faulty field inside a closed fold.
addEventListener(
  "invalid",
  ({ target }) => {
    for (let at = target; at; at = at.parentElement) if (at.matches("details")) at.open = true;
  },
  { capture: true },
);

export { numberOf };
export const shareOf = ({ value }) =>
  value.trim() ? Number((numberOf(value) / 100).toPrecision(12)) : null;
export const listOf = (text) =>
  text
    .split(";")
    .map((item) => item.trim())
    .filter(Boolean);
