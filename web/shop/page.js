// What the shop's views share. Data reaches the page only as text.

import { explain } from "./words.js";

/**
 * @param {string} selector Of an element that index.html is known to have.
 * @param {ParentNode} [within]
 */
export const element = (selector, within = document) => /** @type {HTMLElement} */ (within.querySelector(selector));

/**
 * Leaves equal text alone, so that a screen reader does not announce it again.
 * @param {string} selector
 * @param {string} text
 * @param {ParentNode} [within]
 */
export function write(selector, text, within) {
  const node = element(selector, within);
  if (node.textContent !== text) node.textContent = text;
}

/**
 * Loads now and then every second, until the signal. A failure shows at the top of the page while it lasts.
 * @template T
 * @param {() => Promise<T>} load
 * @param {(loaded: T) => void} show
 * @param {AbortSignal} signal
 */
export async function keepFresh(load, show, signal) {
  while (!signal.aborted) {
    try {
      const loaded = await load();
      if (signal.aborted) return;
      show(loaded);
      write("#trouble", "");
    } catch (error) {
      if (!signal.aborted) write("#trouble", explain(error));
    }
    await new Promise((resume) => setTimeout(resume, 1000));
  }
}
