// Finds orders by number, buyer, state, goods or day.

import { ApiError, get } from "../../lib/api.js";
import { count, money, time } from "../../lib/format.js";
import { t } from "../../lib/i18n.js";
import { ORDER_STATES } from "../../lib/words.js";
import {
  choiceFilter,
  dayFilters,
  dayRange,
  emptyList,
  exportButton,
  filterBar,
  idFilter,
  searchFilter,
} from "../../ui/filters.js";
import { card, page, stateBadge } from "../../ui/parts.js";
import { pagedTable } from "../../ui/table.js";
import { ORDER_COLUMN, asOrderNumber } from "./parts.js";

/** @import { List, Order, Visit } from '../../lib/types.js' */
/** @import { Column } from '../../ui/table.js' */

/** @type {Column<Order>[]} */
const COLUMNS = [
  ORDER_COLUMN,
  { title: t("Buyer"), kind: "text", cell: ({ buyer }) => buyer },
  {
    title: t("Goods"),
    kind: "text",
    cell: ({ items }) => items.map(({ name, quantity }) => `${name} × ${count(quantity)}`).join(", "),
  },
  { title: t("Amount"), kind: "number", cell: ({ amount_due }) => money(amount_due) },
  { title: t("State"), cell: ({ state }) => stateBadge(ORDER_STATES, state) },
  { title: t("Created at"), cell: ({ created_at }) => time(created_at) },
];

/** @param {Visit} visit */
export function ordersPage({ query }) {
  const filters = () => {
    const { from, to } = dayRange(query);
    const [buyer, state, goods_id] = ["q", "state", "goods_id"].map((name) => query.get(name));
    return {
      buyer,
      state,
      goods_id: goods_id?.normalize("NFKC").replace(/^#/, ""),
      created_from: from,
      created_to: to,
    };
  };
  const list = pagedTable({
    load: async (cursor) => (!cursor && (await byNumber(query.get("q")))) || get("/orders", { ...filters(), cursor }),
    columns: () => COLUMNS,
    empty: () => emptyList(query, t("No orders yet"), t("Orders appear here as soon as they are stored.")),
  });
  const bar = filterBar(query, list.reload, [
    searchFilter("q", t("Order number or buyer")),
    choiceFilter("state", t("All states"), ORDER_STATES),
    idFilter("goods_id", t("Goods ID")),
    ...dayFilters(),
  ]);
  return page({ title: t("Orders"), actions: exportButton("orders", filters) }, card({}, bar, list.node));
}

/**
 * The order with this number, whatever the other filters say. A buyer's id can look like a number too,
 * so finding none is not the end of the search.
 * @param {string | null} text
 * @returns {Promise<List<Order> | null>}
 */
async function byNumber(text) {
  const sn = asOrderNumber(text);
  if (!sn) return null;
  try {
    return { data: [await get(`/orders/${sn}`)], next_cursor: null };
  } catch (error) {
    if (error instanceof ApiError && [404, 422].includes(error.status)) return null;
    throw error;
  }
}
