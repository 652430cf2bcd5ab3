// How goods read to a buyer: their price, their picture and where their sale stands.

import { client } from "./buyer.js";
import { language, word } from "./words.js";

/** @import { Goods } from '../../clients/js/types.js' */

/**
 * @param {number} minorUnits
 * @param {string} currency
 */
export function money(minorUnits, currency) {
  const format = new Intl.NumberFormat(language, { style: "currency", currency, currencyDisplay: "narrowSymbol" });
  return format.format(minorUnits / 10 ** (format.resolvedOptions().maximumFractionDigits ?? 2));
}

/**
 * The time left until an instant by the server's clock, as `HH:MM:SS`.
 * @param {string} instant
 */
export function countdown(instant) {
  const seconds = Math.max(0, Math.ceil((Date.parse(instant) - client.now()) / 1000));
  const parts = [seconds / 3600, (seconds / 60) % 60, seconds % 60];
  return parts.map((part) => String(Math.floor(part)).padStart(2, "0")).join(":");
}

/**
 * Why the goods cannot be bought now, in the API's own codes, or null if they can.
 * @param {Goods} goods
 */
export function obstacle({ starts_at, ends_at, paused, available }) {
  if (ends_at && Date.parse(ends_at) <= client.now()) return "ended";
  if (starts_at && Date.parse(starts_at) > client.now()) return "not_started";
  if (paused) return "paused";
  return available > 0 ? null : "sold_out";
}

/** @param {Goods} goods */
export function saleClock(goods) {
  const why = obstacle(goods);
  if (why === "not_started" && goods.starts_at) return word("starts_in", countdown(goods.starts_at));
  if (why) return word(why);
  return goods.ends_at ? word("ends_in", countdown(goods.ends_at)) : word("on_sale");
}

/** @param {Goods} goods */
export function unitsLeft({ available, locked }) {
  if (!available && locked) return word("may_return", locked.toLocaleString(language));
  return word("left", available.toLocaleString(language));
}

/**
 * The goods' image, over a tile of their own colour and initial that shows if there is none.
 * @param {HTMLElement} tile
 * @param {Goods} goods
 */
export function paint(tile, { id, name, image_url }) {
  tile.dataset.initial = name.match(/[\p{L}\p{N}]/u)?.[0].toUpperCase() ?? "";
  tile.style.setProperty("--hue", String((id * 67 + 315) % 360));
  if (tile.dataset.image === (image_url ?? "")) return;
  tile.dataset.image = image_url ?? "";
  const image =
    image_url && Object.assign(new Image(), { alt: "", src: image_url, onerror: () => tile.replaceChildren() });
  tile.replaceChildren(image ?? "");
}
