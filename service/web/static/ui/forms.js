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

/** A modal form, which closes once `work` has succeeded. */
export function ask({ title, action, work, danger }, ...children) {
  const id = newId();
  const dialog = h("dialog.stack", { "aria-labelledby": id, onclose: () => dialog.remove() });
  const body = form(action, () => work().then(() => dialog.close()), children);
  const cancel = button("Cancel", () => dialog.close());
  body.querySelector(".actions").append(cancel);
  if (danger) {
    body.querySelector(".primary").classList.add("danger");
    cancel.autofocus = true;
  }
  document.body.append(fill(dialog, h("h2", { id }, title), body));
  dialog.showModal();
}
