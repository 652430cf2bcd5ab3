// Form fields. Each turns what was typed into the value that the API takes, or explains the mistake beside itself.

import { h } from "../lib/dom.js";
import { count, localInput, money } from "../lib/format.js";
import { t } from "../lib/i18n.js";
import { currency } from "../lib/monitor.js";
import { decimalsOf, readInteger, readMoney, writeMoney } from "../lib/typed.js";

/** @import { Attributes } from '../lib/dom.js' */

/**
 * @typedef {object} Field
 * @property {string} name As in the API's body.
 * @property {HTMLElement} node
 * @property {() => unknown} read Null if left empty. On a mistake it blames itself and gives undefined.
 * @property {(message: string) => void} blame
 */

/** @typedef {{ name: string, label: string, hint?: string, required?: boolean, wide?: boolean }} Basics */

/** Something that the operator can put right. With a `field`, the form shows it there. */
export class Mistake extends Error {
  /**
   * @param {string} message
   * @param {string} [field]
   */
  constructor(message, field) {
    super(message);
    this.field = field;
  }
}

let fieldCount = 0;

/** @param {Basics & { value?: string | null, max: number, lines?: number, input?: Attributes }} options */
export function textField({ value, max, lines, input, ...basics }) {
  const control = lines ? h("textarea", { rows: lines }) : h("input", input);
  return field(basics, control, value ?? "", (text) => {
    if ([...text].length > max) throw new Mistake(t("Use at most {max} characters.", { max: count(max) }));
    return text;
  });
}

export const reasonField = () =>
  textField({ name: "reason", label: t("Reason"), hint: t("Optional. Kept in the history."), max: 500, wide: true });

/** @param {Basics & { value?: string | null }} options */
export function urlField({ value, ...basics }) {
  return field(basics, h("input", { inputmode: "url", placeholder: "https://" }), value ?? "", (text) => {
    if (/^https?:\/\//i.test(text) && URL.canParse(text)) return text;
    throw new Mistake(t("Enter a full address that starts with https:// or http://."));
  });
}

/** @param {Basics & { value?: number | null, min: number, max: number }} options */
export function integerField({ value, min, max, ...basics }) {
  return field(basics, h("input", { inputmode: "numeric" }), String(value ?? ""), (text) => {
    const reading = readInteger(text);
    if ("value" in reading && reading.value >= min && reading.value <= max) return reading.value;
    throw new Mistake(t("Enter a whole number from {min} to {max}.", { min: count(min), max: count(max) }));
  });
}

/** @param {Basics & { value?: number, min?: number, max?: number }} options In the currency's minor unit. */
export function moneyField({ value, min = 0, max = Infinity, label, ...basics }) {
  const shown = value === undefined ? "" : writeMoney(value, currency());
  const unit = currency() === "CNY" ? t("yuan") : currency();
  const input = h("input", { inputmode: "decimal" });
  return field({ ...basics, label: t("{label} ({unit})", { label, unit }) }, input, shown, (text) => {
    const reading = readMoney(text, currency());
    if ("mistake" in reading) throw new Mistake(moneyMistakes()[reading.mistake]);
    if (reading.value < min) throw new Mistake(t("Enter at least {amount}.", { amount: money(min) }));
    if (reading.value > max) throw new Mistake(t("Enter at most {amount}.", { amount: money(max) }));
    return reading.value;
  });
}

function moneyMistakes() {
  const example = writeMoney(129_900, currency());
  return {
    not_a_number: t("Enter an amount, such as {example}.", { example }),
    comma: t("Use a point for decimals and commas only for thousands, as in {example}.", { example: money(129_900) }),
    decimals: t("Use at most {decimals} decimals.", { decimals: decimalsOf(currency()) }),
    too_large: t("That amount is too large."),
  };
}

/** @param {Basics & { value?: string | null }} options Typed in the operator's zone, read as UTC. */
export function timeField({ value, ...basics }) {
  const input = h("input", { type: "datetime-local", step: 1, max: "9999-12-30T23:59" });
  const shown = value ? localInput(new Date(value)) : "";
  return field(basics, input, shown, (text) => {
    const date = new Date(text);
    if (!localInput(date).startsWith(text)) throw new Mistake(t("The clocks skip this time in your time zone."));
    return date.toISOString();
  });
}

/** @param {Basics & { choices: [value: string, label: string][] }} options */
export function choiceField({ choices, ...basics }) {
  const select = h(
    "select",
    {},
    choices.map(([value, label]) => h("option", { value }, label)),
  );
  return field(basics, select, choices[0][0], (text) => text);
}

/**
 * @param {Basics & { value?: boolean }} options
 * @returns {Field}
 */
export function checkField({ value, ...basics }) {
  const input = h("input", { type: "checkbox", checked: value });
  return { ...frame({ wide: true, ...basics }, input), read: () => input.checked };
}

/**
 * @param {Basics} basics
 * @param {HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement} control
 * @param {string} initial
 * @param {(text: string) => unknown} parse Gets text that is not empty; throws a `Mistake`.
 * @returns {Field}
 */
function field(basics, control, initial, parse) {
  const framed = frame(basics, control);
  control.value = initial;
  function read() {
    const text = control.value.trim();
    try {
      if (control.validity.badInput) throw new Mistake(t("Complete the date and the time, or clear both."));
      if (!text && basics.required) throw new Mistake(t("Fill this in."));
      return text ? parse(text) : null;
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      return framed.blame(error.message);
    }
  }
  return { ...framed, read };
}

/**
 * The label, hint and message around a control.
 * @param {Basics} basics
 * @param {HTMLElement} control
 */
function frame({ name, label, hint, required, wide }, control) {
  const id = `field-${++fieldCount}`;
  const message = h("div", { class: "mistake", id: `${id}-mistake` });
  Object.assign(control, { id, autocomplete: control.getAttribute("autocomplete") ?? "off", required });
  control.setAttribute("aria-describedby", `${id}-mistake ${id}-hint`);

  /** @param {string} text */
  function blame(text) {
    message.textContent = text;
    control.ariaInvalid = text ? "true" : null;
  }
  const parts = [h("label", { for: id }, label), control, message, h("div", { class: "note", id: `${id}-hint` }, hint)];
  return { name, blame, node: h("div", { class: wide ? "field wide" : "field", oninput: () => blame("") }, parts) };
}
