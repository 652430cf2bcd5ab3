// How goods and their stock look, wherever they appear.

import { h } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { t } from "../../lib/i18n.js";
import { serverNow } from "../../lib/monitor.js";
import { figures, stateBadge } from "../../ui/parts.js";

/** @import { Goods, Units } from '../../lib/types.js' */
/** @import { States } from '../../lib/words.js' */
/** @import { Column } from '../../ui/table.js' */

/** @type {States} */
const STATES = {
  draft: [t("Draft"), "plain"],
  ended: [t("Ended"), "plain"],
  paused: [t("Paused"), "warn"],
  scheduled: [t("Scheduled"), "info"],
  sold_out: [t("Sold out"), "bad"],
  on_sale: [t("On sale"), "good"],
};

/** @type {[part: keyof Units, label: string][]} */
const PARTS = [
  ["available", t("Available")],
  ["locked", t("Locked")],
  ["sold", t("Sold")],
];

/** @param {Goods} goods */
export function goodsState({ approved, paused, starts_at, ends_at, stock }) {
  if (!approved) return "draft";
  if (ends_at && Date.parse(ends_at) <= serverNow()) return "ended";
  if (paused) return "paused";
  if (starts_at && Date.parse(starts_at) > serverNow()) return "scheduled";
  return stock.available ? "on_sale" : "sold_out";
}

/** @param {Goods} goods */
export const goodsBadge = (goods) => stateBadge(STATES, goodsState(goods));

/** @param {Units} units */
export function stockSummary(units) {
  const segments = PARTS.filter(([part]) => units[part] > 0).map(([part]) => {
    const segment = h("i", { class: part });
    segment.style.flexGrow = String(units[part]);
    return segment;
  });
  return h(
    "div",
    { class: "card-body stack" },
    figures(PARTS.map(([part, label]) => [label, count(units[part]), part])),
    h("div", { class: "stock-bar" }, segments),
  );
}

/** @type {Column<{ stock: Units }>[]} */
export const STOCK_COLUMNS = PARTS.map(([part, title]) => ({
  title,
  kind: "number",
  cell: ({ stock }) => count(stock[part]),
}));
