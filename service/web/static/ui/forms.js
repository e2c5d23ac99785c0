// Forms and dialogs, which show that they are working and say why they were refused.

import { failure } from "./content.js";
import { button } from "./controls.js";
import { fill, h, newId } from "./dom.js";

/** Wraps `work` so that it runs once at a time, with `control` marked busy and errors in `slot`. */
export function attempt(control, slot, work) {
  return async (...parameters) => {
    if (control.classList.contains("busy")) return;
    control.classList.add("busy");
    fill(slot);
    try {
      await work(...parameters);
    } catch (error) {
      fill(slot, failure(error)).scrollIntoView({ block: "nearest" });
    } finally {
      control.classList.remove("busy");
    }
  };
}

export function form(action, work, ...children) {
  const submit = h("button.button.primary", action);
  const slot = h("div.slot");
  const run = attempt(submit, slot, work);
  function onsubmit(event) {
    event.preventDefault();
    run();
  }
  return h("form.stack", { onsubmit }, children, slot, h("div.row.actions", submit));
}

/** A button whose failure is shown beside it. */
export function actionButton(text, work, options) {
  const slot = h("span.slot");
  const control = button(text, null, options);
  control.addEventListener("click", attempt(control, slot, work));
  return h("span.row", slot, control);
}

/**
 * A modal form, which closes once `work` has succeeded. Cancel is off while it runs, since what was
 * sent cannot be taken back; unless it is `undoable`, and heeds the signal that it is given.
 */
export function ask({ title, action, work, danger, undoable }, ...children) {
  const [id, closing] = [newId(), new AbortController()];
  const dialog = h("dialog.stack", { "aria-labelledby": id });
  const cancel = button("Cancel", () => {
    closing.abort();
    dialog.close();
  });
  async function run() {
    cancel.disabled = !undoable;
    try {
      await work(closing.signal);
      dialog.close();
    } finally {
      cancel.disabled = false;
    }
  }
  dialog.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && cancel.disabled) event.preventDefault();
  });
  dialog.addEventListener("cancel", () => closing.abort());
  dialog.addEventListener("close", () => dialog.remove());
  const body = form(action, run, children);
  body.querySelector(".actions").append(cancel);
  if (danger) {
    body.querySelector(".primary").classList.add("danger");
    cancel.autofocus = true;
  }
  document.body.append(fill(dialog, h("h2", { id }, title), body));
  dialog.showModal();
}

/** Stops Enter in the element's fields from sending their form. */
export function withoutEnter(element) {
  element.addEventListener("keydown", (event) => {
    if (event.key === "Enter" && event.target.matches("input")) event.preventDefault();
  });
  return element;
}
