// A part of a page that comes from the server: a placeholder, then its content, or the error and a way to try again.

import { fill, h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { button, errorNotice } from "./parts.js";

/** @import { Content } from '../lib/dom.js' */
/** @typedef {() => Promise<void>} Reload */

/**
 * On a reload the old content stays until the new is there, and only the latest answer counts.
 * @template T
 * @param {() => Promise<T>} load
 * @param {(loaded: T, reload: Reload) => Content} render
 */
export function loading(load, render) {
  const node = h("div", { class: "loaded", tabindex: -1 }, placeholder());
  let latest = 0;

  async function reload() {
    const turn = ++latest;
    const content = await load().then(
      (loaded) => () => render(loaded, reload),
      (error) => () =>
        h("div", { class: "failure", role: "alert" }, errorNotice(error), button(t("Try again"), reload)),
    );
    if (turn === latest) refill(node, content());
  }

  reload();
  return { node, reload };
}

/**
 * Replaces content without throwing a keyboard user back to the top of the page.
 * @param {HTMLElement} node
 * @param {Content} content
 */
export function refill(node, content) {
  const hadFocus = node.contains(document.activeElement);
  fill(node, content);
  if (hadFocus) node.focus({ preventScroll: true });
}

export function placeholder() {
  return h("div", { class: "placeholder", role: "status", "aria-label": t("Loading…") }, h("i"), h("i"), h("i"));
}
