// The small pieces that pages are made of.

import { h } from "../lib/dom.js";
import { language, switchLanguage } from "../lib/i18n.js";
import { explain } from "../lib/words.js";
import { icon } from "./icons.js";

/** @import { Content } from '../lib/dom.js' */
/** @import { States, Tone } from '../lib/words.js' */

const TOAST_MS = 5000;

/**
 * @param {{ title: string, beside?: Content, back?: [href: string, title: string], actions?: Content }} head
 * @param {Content[]} content
 */
export function page({ title, beside, back, actions }, ...content) {
  return h(
    "div",
    { class: "page" },
    back && h("a", { class: "back", href: back[0] }, icon("back"), back[1]),
    h("div", { class: "page-head" }, h("div", { class: "row" }, h("h1", {}, title), beside), row(actions)),
    ...content,
  );
}

/**
 * @param {{ title?: string, actions?: Content }} head
 * @param {Content[]} content
 */
export function card({ title, actions }, ...content) {
  const head = title && h("div", { class: "card-head" }, h("h2", {}, title), row(actions));
  return h("section", { class: "card", "aria-label": title }, head, ...content);
}

/** @param {Content[]} content */
export const row = (...content) => h("div", { class: "row" }, ...content);

/**
 * A wide column and a narrow one, which stack on a small screen.
 * @param {Content} wide
 * @param {Content} narrow
 */
export function split(wide, narrow) {
  return h("div", { class: "split" }, h("div", { class: "stack" }, wide), h("div", { class: "stack" }, narrow));
}

/**
 * A button that ignores clicks while its action runs, and reports the action's failure.
 * @param {string} label
 * @param {() => unknown} action
 * @param {'' | 'primary' | 'danger' | 'quiet'} [kind]
 */
export function button(label, action, kind = "") {
  const node = h("button", { type: "button", class: `button ${kind}` }, label);
  node.addEventListener("click", () => whileBusy(node, action).catch((error) => toast(explain(error).summary, "bad")));
  return node;
}

/**
 * Runs the task unless the control is already busy. `disabled` would drop the keyboard's focus.
 * @param {HTMLElement} control
 * @param {() => unknown} task
 */
export async function whileBusy(control, task) {
  if (control.ariaBusy) return;
  control.ariaBusy = "true";
  try {
    await task();
  } finally {
    control.ariaBusy = null;
  }
}

/**
 * @param {string} href
 * @param {Content} label
 */
export const link = (href, label) => h("a", { href }, label);

/** @param {string} text */
export const mono = (text) => h("span", { class: "mono" }, text);

/** @param {Content} text A second, quieter line. */
export const note = (text) => text && h("div", { class: "note" }, text);

/** @param {string} text */
export const codeBlock = (text) => h("pre", { class: "code" }, text);

/**
 * @param {string} label
 * @param {Tone} tone
 */
export const badge = (label, tone) => h("span", { class: `badge ${tone}` }, label);

/**
 * @param {States} states
 * @param {string} state
 */
export const stateBadge = (states, state) => badge(...(states[state] ?? [state, "plain"]));

/**
 * @param {Tone} tone
 * @param {Content[]} content
 */
export const notice = (tone, ...content) => h("div", { class: `notice ${tone}` }, ...content);

/** @param {unknown} error */
export function errorNotice(error) {
  const { summary, detail } = explain(error);
  return notice("bad", summary, note(detail));
}

/**
 * @param {string} title
 * @param {Content} [advice]
 */
export function emptyState(title, advice) {
  return h("div", { class: "empty" }, h("strong", {}, title), advice && h("div", {}, advice));
}

/** @param {[name: string, value: Content][]} pairs Those without a value are left out. */
export function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  return h(
    "dl",
    { class: "facts" },
    known.map(([name, value]) => [h("dt", {}, name), h("dd", {}, value)]),
  );
}

/** @param {[name: string, value: string, series?: string][]} entries */
export function figures(entries) {
  return h(
    "dl",
    { class: "figures" },
    entries.map(([name, value, series]) =>
      h("div", {}, h("dt", { class: series && `key ${series}` }, name), h("dd", {}, value)),
    ),
  );
}

/**
 * @param {string} text
 * @param {'good' | 'bad'} [tone]
 */
export function toast(text, tone = "good") {
  const node = h("div", { class: `toast ${tone}` }, text);
  document.querySelector("#toasts")?.replaceChildren(node);
  setTimeout(() => node.remove(), TOAST_MS);
}

export function brand() {
  return h("div", { class: "brand" }, h("img", { src: "icon.svg", alt: "", width: 24, height: 24 }), "flashsale");
}

export function languageSwitch() {
  const [label, lang] = language === "en" ? ["中文", "zh-CN"] : ["English", "en"];
  return Object.assign(button(label, switchLanguage, "quiet"), { lang });
}
