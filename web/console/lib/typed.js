// Reads numbers as people type or paste them: with a currency sign, thousands separators or a Chinese keyboard's
// full-width digits. What could mean two things, such as "12,50", is refused. No floating point touches money.

/** @typedef {{ value: number } | { mistake: 'not_a_number' | 'comma' | 'decimals' | 'too_large' }} Reading */

/** @type {Record<string, string[]>} */
const LOCAL_NAMES = { CNY: ["RMB", "YUAN", "人民币", "元", "块"] };

const NUMBER = /^(?<sign>[+-]?)(?<whole>\d*|[1-9]\d{0,2}(?:[, ]\d{3})+)(?:\.(?<fraction>\d*))?$/;

/**
 * How many decimals a currency has: 2 for CNY, 0 for JPY.
 * @param {string} currency
 */
export function decimalsOf(currency) {
  return new Intl.NumberFormat("en", { style: "currency", currency }).resolvedOptions().maximumFractionDigits ?? 2;
}

/**
 * An amount in the currency's minor unit: "¥1,299.00" is 129900.
 * @param {string} text
 * @param {string} currency
 * @returns {Reading}
 */
export function readMoney(text, currency) {
  let bare = normalize(text).toUpperCase();
  for (const mark of marksOf(currency)) {
    if (bare.startsWith(mark)) bare = bare.slice(mark.length).trim();
    if (bare.endsWith(mark)) bare = bare.slice(0, -mark.length).trim();
  }
  return readScaled(bare, decimalsOf(currency));
}

/**
 * @param {string} text
 * @returns {Reading}
 */
export function readInteger(text) {
  return readScaled(normalize(text), 0);
}

/**
 * The inverse of `readMoney`: 129900 is "1299.00".
 * @param {number} minorUnits Not negative.
 * @param {string} currency
 */
export function writeMoney(minorUnits, currency) {
  const decimals = decimalsOf(currency);
  const digits = String(minorUnits).padStart(decimals + 1, "0");
  return decimals ? `${digits.slice(0, -decimals)}.${digits.slice(-decimals)}` : digits;
}

/** @param {string} text */
function normalize(text) {
  return text
    .replace(/[\s！-～￥]/g, (wide) => wide.normalize("NFKC"))
    .replaceAll("。", ".")
    .replaceAll("−", "-")
    .replace(/\p{Cf}/gu, "")
    .trim();
}

/** @param {string} currency */
function marksOf(currency) {
  const symbols = /** @type {const} */ (["symbol", "narrowSymbol"]).flatMap((currencyDisplay) =>
    new Intl.NumberFormat("en", { style: "currency", currency, currencyDisplay })
      .formatToParts(0)
      .filter((part) => part.type === "currency")
      .map((part) => part.value),
  );
  return [currency, ...(LOCAL_NAMES[currency] ?? []), ...symbols];
}

/**
 * @param {string} text
 * @param {number} decimals
 * @returns {Reading}
 */
function readScaled(text, decimals) {
  const parts = NUMBER.exec(text)?.groups;
  if (!parts || !/\d/.test(text)) return { mistake: /^[\d.]+,[\d,.]*$/.test(text) ? "comma" : "not_a_number" };
  const { sign, whole, fraction = "" } = parts;
  if (fraction.length > decimals) return { mistake: "decimals" };
  const value = Number(sign + whole.replace(/\D/g, "") + fraction.padEnd(decimals, "0"));
  return Number.isSafeInteger(value) ? { value } : { mistake: "too_large" };
}
