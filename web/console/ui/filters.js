// The bar above a list. Its values live in the address, so a filtered list can be reloaded and shared.

import { getCsv } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { localInput } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { button, emptyState } from "./parts.js";

/** @import { Query } from '../lib/api.js' */
/** @import { States } from '../lib/words.js' */

/**
 * @param {URLSearchParams} query Kept in step with the controls.
 * @param {() => unknown} onChange
 * @param {HTMLElement[]} controls
 */
export function filterBar(query, onChange, controls) {
  const form = h("form", { class: "filters", role: "search", onchange: apply, onsubmit: apply }, controls);
  const inputs = /** @type {HTMLInputElement[]} */ ([...form.querySelectorAll("[name]")]);
  for (const input of inputs) input.value = query.get(input.name) ?? "";
  form.append(h("button", { class: "button" }, t("Refresh")));

  /** @param {Event} event */
  function apply(event) {
    event.preventDefault();
    const before = query.toString();
    for (const { name, value } of inputs) {
      if (value.trim()) query.set(name, value.trim());
      else query.delete(name);
    }
    history.replaceState(null, "", location.hash.split("?")[0] + (query.size ? `?${query}` : ""));
    if (event.type === "submit" || query.toString() !== before) onChange();
  }
  return form;
}

/**
 * @param {string} name
 * @param {string} label
 */
export function searchFilter(name, label) {
  return h("input", { type: "search", name, placeholder: label, "aria-label": label, "aria-keyshortcuts": "/" });
}

/**
 * @param {string} name
 * @param {string} label
 */
export function idFilter(name, label) {
  return h("input", { name, class: "short", inputmode: "numeric", placeholder: label, "aria-label": label });
}

/**
 * @param {string} name
 * @param {string} all What no choice is called.
 * @param {States} states
 */
export function choiceFilter(name, all, states) {
  const options = Object.entries(states).map(([value, [label]]) => h("option", { value }, label));
  return h("select", { name, "aria-label": t("Filter") }, h("option", { value: "" }, all), options);
}

export function dayFilters() {
  return [
    ["from", t("From")],
    ["to", t("To")],
  ].map(([name, label]) => h("label", {}, label, h("input", { type: "date", name, max: "9999-12-30" })));
}

/**
 * The instants that bound the chosen days in the operator's zone. The last day counts in full.
 * @param {URLSearchParams} query
 */
export function dayRange(query) {
  /** @param {string} local */
  const instant = (local) => new Date(local).toJSON();
  const [from, to] = [query.get("from"), query.get("to")];
  return { from: from && instant(`${from}T00:00`), to: to && instant(`${to}T24:00`) };
}

/**
 * @param {URLSearchParams} query
 * @param {string} title For a list that is empty with no filter set.
 * @param {string} advice
 */
export function emptyList(query, title, advice) {
  return query.size ? emptyState(t("Nothing matches"), t("Try fewer filters.")) : emptyState(title, advice);
}

/**
 * Saves everything that matches the filters, not only the rows on the screen.
 * @param {'orders' | 'payments' | 'refunds'} list
 * @param {() => Query} filters
 */
export function exportButton(list, filters) {
  return button(t("Export CSV"), async () => {
    const href = URL.createObjectURL(await getCsv(`/${list}`, filters()));
    h("a", { href, download: `${list}-${localInput(new Date()).slice(0, 10)}.csv` }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  });
}
