// A form: reads its fields, sends them once, and puts each refusal beside the field that it is about.

import { ApiError } from "../lib/api.js";
import { fill, h } from "../lib/dom.js";
import { explain } from "../lib/words.js";
import { Mistake } from "./fields.js";
import { errorNotice, toast, whileBusy } from "./parts.js";

/** @import { Content } from '../lib/dom.js' */
/** @import { Field } from './fields.js' */

/**
 * @typedef {object} FormOptions
 * @property {Field[]} [fields]
 * @property {Content} [layout] The fields' nodes, if they are not simply in one grid.
 * @property {string} submit The button's label.
 * @property {boolean} [danger] Whether it cannot be undone.
 * @property {(values: Record<string, any>) => Promise<unknown>} onSubmit
 */

/**
 * @param {FormOptions} options
 * @param {Content} [cancel]
 */
export function form({ fields = [], layout = grid(fields), submit, danger, onSubmit }, cancel) {
  const failure = h("div", { role: "alert" });
  const send = h("button", { class: danger ? "button primary danger" : "button primary" }, submit);
  const node = h(
    "form",
    { class: "form", novalidate: true },
    h("div", { class: "form-body" }, layout),
    h("div", { class: "form-foot" }, failure, h("div", { class: "row" }, cancel, send)),
  );

  async function attempt() {
    fill(failure);
    for (const field of fields) field.blame("");
    const values = readAll(fields);
    if (!focusFirstMistake(node)) await onSubmit(values).catch(report);
  }

  /** @param {unknown} error */
  function report(error) {
    if (!node.isConnected) return toast(explain(error).summary, "bad");
    const path = error instanceof ApiError || error instanceof Mistake ? error.field : undefined;
    const culprit = fields.find(({ name }) => name === path?.split(/[.[]/)[0]);
    if (!culprit) return fill(failure, errorNotice(error));
    culprit.blame(explain(error).summary);
    return focusFirstMistake(node);
  }

  node.addEventListener("submit", (event) => {
    event.preventDefault();
    whileBusy(send, attempt);
  });
  return node;
}

/** @param {Field[]} fields */
export const readAll = (fields) => Object.fromEntries(fields.map((field) => [field.name, field.read()]));

/** @param {Field[]} fields */
export function grid(fields) {
  return (
    fields.length > 0 &&
    h(
      "div",
      { class: "fields" },
      fields.map((field) => field.node),
    )
  );
}

/** @param {HTMLFormElement} node */
function focusFirstMistake(node) {
  const control = node.querySelector("[aria-invalid]");
  if (!(control instanceof HTMLElement)) return false;
  control.closest("details")?.setAttribute("open", "");
  control.focus();
  return true;
}
