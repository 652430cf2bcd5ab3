// Writes numbers, money and times in the operator's language and time zone.

import { language, t } from "./i18n.js";
import { currency } from "./monitor.js";
import { writeMoney } from "./typed.js";

export const NOTHING = "–";

const COUNT = new Intl.NumberFormat(language, { maximumFractionDigits: 0 });
const TIME = new Intl.DateTimeFormat(language, { dateStyle: "medium", timeStyle: "medium", hourCycle: "h23" });
const CLOCK = new Intl.DateTimeFormat(language, { timeStyle: "medium", hourCycle: "h23" });
const UNITS = /** @type {const} */ ([
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
  ["second", 1000],
]);

export const timeZone = TIME.resolvedOptions().timeZone;

/** @param {number | null | undefined} number */
export const count = (number) => (number == null ? NOTHING : COUNT.format(number));

/** @param {string | null} instant */
export const time = (instant) => (instant ? TIME.format(new Date(instant)) : NOTHING);

/** @param {number} ms */
export const clock = (ms) => CLOCK.format(ms);

/** @param {number} minorUnits */
export function money(minorUnits) {
  const style = /** @type {const} */ ({ style: "currency", currency: currency(), currencyDisplay: "narrowSymbol" });
  const exact = /** @type {any} */ (writeMoney(minorUnits, currency()));
  return new Intl.NumberFormat(language, style).format(exact);
}

/** @param {number | null} ms */
export function duration(ms) {
  if (ms === null) return NOTHING;
  const [unit, size] = UNITS.find(([, size]) => ms >= size) ?? ["millisecond", 1];
  return new Intl.NumberFormat(language, { style: "unit", unit, maximumFractionDigits: 1 }).format(ms / size);
}

/** @param {{ starts_at: string | null, ends_at: string | null }} goods */
export function saleWindow({ starts_at, ends_at }) {
  if (starts_at && ends_at) return TIME.formatRange(new Date(starts_at), new Date(ends_at));
  if (starts_at) return t("From {time}", { time: time(starts_at) });
  return ends_at ? t("Until {time}", { time: time(ends_at) }) : t("Any time");
}

/**
 * An instant as a `datetime-local` input holds it.
 * @param {Date} date
 */
export function localInput(date) {
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19);
}
