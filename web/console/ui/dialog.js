// Modal dialogs, on the browser's own <dialog>: it traps the focus, closes on Escape and gives the focus back.

import { newKey } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { form, grid } from "./form.js";
import { button, toast } from "./parts.js";

/** @import { Content } from '../lib/dom.js' */
/** @import { FormOptions } from './form.js' */

/**
 * Asks before acting. The dialog stays open until `act` succeeds, and every attempt from it gets the same
 * Idempotency-Key, so trying again after a lost answer cannot do the thing twice.
 * @template Result
 * @param {Omit<FormOptions, 'onSubmit'> & {
 *   title: string,
 *   text?: string,
 *   act: (values: Record<string, any>, key: string) => Promise<Result>,
 *   done: (result: Result) => string,
 *   after: (result: Result) => unknown,
 * }} options `done` words the toast.
 */
export function ask({ title, text, act, done, after, ...options }) {
  const key = newKey();
  /** @param {Record<string, any>} values */
  async function onSubmit(values) {
    const result = await act(values, key);
    dialog.close();
    toast(done(result));
    after(result);
  }
  const layout = h("div", { class: "stack" }, text && h("p", {}, text), options.layout ?? grid(options.fields ?? []));
  const dialog = open(
    title,
    form(
      { ...options, layout, onSubmit },
      button(t("Back"), () => dialog.close()),
    ),
  );
}

/**
 * @param {string} title
 * @param {Content} content
 * @param {Content} [actions]
 */
export function inform(title, content, actions) {
  const foot = h(
    "div",
    { class: "row" },
    actions,
    button(t("Close"), () => dialog.close(), "primary"),
  );
  const body = h("div", { class: "form-body stack", tabindex: 0 }, content);
  const dialog = open(title, h("div", { class: "form" }, body, h("div", { class: "form-foot" }, foot)));
}

/**
 * @param {string} title
 * @param {Node} content
 */
function open(title, content) {
  const dialog = h("dialog", { "aria-label": title }, h("h2", {}, title), content);
  dialog.addEventListener("close", () => dialog.remove());
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}
