// Builds elements. A string always becomes a text node, so nothing that a user typed can turn into markup.

/** @typedef {Node | string | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Content What an element can hold. False, null and undefined are left out. */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/**
 * An HTML element. A function under `onclick` and the like becomes a listener.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Content[]} content
 */
export function h(tag, attributes = {}, ...content) {
  return fill(assign(document.createElement(tag), attributes), ...content);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Content[]} content
 */
export function svg(tag, attributes, ...content) {
  return fill(assign(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...content);
}

/**
 * Replaces what an element holds.
 * @template {Element} Parent
 * @param {Parent} parent
 * @param {Content[]} content
 */
export function fill(parent, ...content) {
  parent.replaceChildren(...content.flat(2).flatMap((leaf) => (leaf ? [leaf] : [])));
  return parent;
}

/**
 * An element that the page's HTML is known to have.
 * @param {string} selector
 */
export function element(selector) {
  return /** @type {HTMLElement} */ (document.querySelector(selector));
}

/**
 * @template {Element} Target
 * @param {Target} target
 * @param {Attributes} attributes
 */
function assign(target, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") target.addEventListener(name.slice("on".length), value);
    else if (value === true) target.setAttribute(name, "");
    else if (value !== false && value != null) target.setAttribute(name, String(value));
  }
  return target;
}
