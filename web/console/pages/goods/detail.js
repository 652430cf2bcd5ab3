// One goods: its stock by warehouse, its terms, and who changed the stock.

import { get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { NOTHING, count, duration, money, time } from "../../lib/format.js";
import { t } from "../../lib/i18n.js";
import { word } from "../../lib/words.js";
import { loading } from "../../ui/loading.js";
import { button, card, emptyState, facts, link, notice, page, split } from "../../ui/parts.js";
import { pagedTable, pagesOf, table } from "../../ui/table.js";
import { adjustStock, approveButton, cancelUnpaid, pauseButton, withdrawButton } from "./actions.js";
import { editGoods } from "./editor.js";
import { STOCK_COLUMNS, goodsBadge, stockSummary } from "./parts.js";

/** @import { Adjustment, Goods, Visit } from '../../lib/types.js' */
/** @import { Column } from '../../ui/table.js' */

/** @type {Column<Adjustment>[]} */
const ADJUSTMENT_COLUMNS = [
  { title: t("Time"), cell: ({ at }) => time(at) },
  { title: t("Warehouse"), kind: "text", cell: ({ warehouse }) => warehouse },
  { title: t("Units"), kind: "number", cell: ({ delta }) => (delta > 0 ? "+" : "") + count(delta) },
  { title: t("By"), cell: ({ actor }) => word(actor) },
  { title: t("Reason"), kind: "text", cell: ({ reason }) => reason ?? NOTHING },
];

/** @param {Visit} visit */
export const goodsPage = ({ id }) => loading(() => get(`/goods/${id}`), render).node;

/**
 * @param {Goods} goods
 * @param {() => unknown} reload
 */
function render(goods, reload) {
  const actions = [
    goods.stock.locked > 0 && button(t("Cancel unpaid orders"), () => cancelUnpaid(goods, reload), "danger"),
    goods.approved && [withdrawButton(goods, reload), pauseButton(goods, reload)],
    button(t("Edit"), () => editGoods(goods, reload)),
    !goods.approved && approveButton(goods, reload, "primary"),
  ];
  return page(
    { title: goods.name, beside: goodsBadge(goods), back: ["#/goods", t("Goods")], actions },
    !goods.approved && notice("info", t("Buyers cannot see these goods until you approve them.")),
    split([stockCard(goods, reload), adjustmentsCard(goods)], termsCard(goods)),
  );
}

/**
 * @param {Goods} goods
 * @param {() => unknown} reload
 */
function stockCard(goods, reload) {
  const rows = Object.entries(goods.warehouses).map(([name, stock]) => ({ name, stock }));
  return card(
    { title: t("Stock"), actions: button(t("Adjust stock"), () => adjustStock(goods, reload)) },
    stockSummary(goods.stock),
    table(
      [
        { title: t("Warehouse"), kind: "lead", cell: (/** @type {typeof rows[0]} */ row) => row.name },
        ...STOCK_COLUMNS,
      ],
      rows,
    ),
  );
}

/** @param {Goods} goods */
function adjustmentsCard({ id }) {
  const list = pagedTable({
    load: pagesOf(`/goods/${id}/stock-adjustments`),
    columns: () => ADJUSTMENT_COLUMNS,
    empty: () => emptyState(t("No adjustments yet")),
  });
  return card({ title: t("Stock adjustments") }, list.node);
}

/** @param {Goods} goods */
function termsCard(goods) {
  const links = [link(`#/live?goods=${goods.id}`, t("Watch live")), link(`#/orders?goods_id=${goods.id}`, t("Orders"))];
  const terms = facts([
    [t("Goods ID"), String(goods.id)],
    [t("Price"), money(goods.price)],
    [t("Starts"), goods.starts_at ? time(goods.starts_at) : t("On approval")],
    [t("Ends"), goods.ends_at ? time(goods.ends_at) : t("Never")],
    [t("Limit per buyer"), goods.limit_per_buyer === null ? t("No limit") : count(goods.limit_per_buyer)],
    [t("Limit group"), goods.limit_group],
    [t("Cancelled orders"), goods.restore_limit ? t("Free the limit") : t("Still count against the limit")],
    [t("Time to pay"), duration(goods.pay_within_seconds * 1000)],
    [t("Required grant"), goods.requires],
    [t("SKU"), goods.sku],
    [t("Brand"), goods.brand],
    [t("Category"), goods.category],
    [t("Image address"), goods.image_url],
    [t("Description"), goods.description],
  ]);
  return card({ title: t("Details"), actions: links }, h("div", { class: "card-body" }, terms));
}
