// One order: its items, its money and all that happened to it.

import { get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { NOTHING, count, money, time } from "../../lib/format.js";
import { t } from "../../lib/i18n.js";
import { ORDER_STATES, word } from "../../lib/words.js";
import { loading } from "../../ui/loading.js";
import { button, card, codeBlock, facts, link, note, page, split, stateBadge } from "../../ui/parts.js";
import { table } from "../../ui/table.js";
import { cancelOrder, refundOrder } from "./actions.js";
import { PAYMENT_COLUMNS } from "./payments.js";
import { refundColumns } from "./refunds.js";

/** @import { Item, Order, Payment, Refund, Step, Visit } from '../../lib/types.js' */
/** @import { Column } from '../../ui/table.js' */

/** @type {Column<Item>[]} */
const ITEM_COLUMNS = [
  { title: t("Name"), kind: "lead", cell: ({ goods_id, name }) => link(`#/goods/${goods_id}`, name) },
  { title: t("Warehouse"), kind: "text", cell: ({ warehouse }) => warehouse || NOTHING },
  { title: t("Price"), kind: "number", cell: ({ unit_price }) => money(unit_price) },
  { title: t("Units"), kind: "number", cell: ({ quantity }) => count(quantity) },
  { title: t("Amount"), kind: "number", cell: ({ unit_price, quantity }) => money(unit_price * quantity) },
];

/** @param {Visit} visit */
export const orderPage = ({ id }) => loading(() => load(id), render).node;

/**
 * @param {string} sn
 * @returns {Promise<{ order: Order, steps: Step[], payments: Payment[], refunds: Refund[] }>}
 */
async function load(sn) {
  const [order, steps, payments, refunds] = await Promise.all([
    get(`/orders/${sn}`),
    get(`/orders/${sn}/history`),
    get("/payments", { sn, limit: 200 }),
    get("/refunds", { sn, limit: 200 }),
  ]);
  return { order, steps: steps.data, payments: payments.data, refunds: refunds.data };
}

/**
 * @param {Awaited<ReturnType<typeof load>>} loaded
 * @param {() => unknown} reload
 */
function render({ order, steps, payments, refunds }, reload) {
  const actions = [
    button(t("Refresh"), reload),
    order.state === "unpaid" && button(t("Cancel order"), () => cancelOrder(order, reload), "danger"),
    order.state === "paid" && button(t("Refund"), () => refundOrder(order, reload), "danger"),
  ];
  return page(
    { title: order.sn, beside: stateBadge(ORDER_STATES, order.state), back: ["#/orders", t("Orders")], actions },
    split(
      [
        order.items.length > 0 && card({ title: t("Items") }, table(ITEM_COLUMNS, order.items)),
        payments.length > 0 && card({ title: t("Payments") }, table(PAYMENT_COLUMNS, payments)),
        refunds.length > 0 && card({ title: t("Refunds") }, table(refundColumns(reload), refunds)),
        card({ title: t("History") }, h("ol", { class: "card-body timeline" }, steps.map(historyEntry))),
      ],
      detailsCard(order),
    ),
  );
}

/** @param {Order} order */
function detailsCard(order) {
  /** @param {unknown} value */
  const json = (value) => value != null && codeBlock(JSON.stringify(value, null, 2));
  const details = facts([
    [t("Buyer"), link(`#/orders?${new URLSearchParams({ q: order.buyer })}`, order.buyer)],
    [t("Reason"), order.reason && word(order.reason)],
    [t("Total"), money(order.total)],
    [t("Amount due"), money(order.amount_due)],
    [t("Refunded"), order.amount_refunded > 0 && money(order.amount_refunded)],
    [t("Created at"), time(order.created_at)],
    [t("Pay by"), order.state === "unpaid" && time(order.pay_by)],
    [t("Paid at"), order.paid_at && time(order.paid_at)],
    [t("Buyer’s metadata"), json(order.metadata)],
    [t("Shop’s metadata"), json(order.shop_metadata)],
  ]);
  return card({ title: t("Details") }, h("div", { class: "card-body" }, details));
}

/** @param {Step} step */
function historyEntry({ type, actor, reason, amount, at }) {
  return h(
    "li",
    {},
    h("strong", {}, word(type)),
    amount !== null && ` · ${money(amount)}`,
    reason && h("div", {}, word(reason)),
    note(`${time(at)} · ${word(actor)}`),
  );
}
