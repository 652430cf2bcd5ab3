// What an operator does to goods, other than edit them. Pausing asks nothing: it is urgent, and easily undone.

import { call } from "../../lib/api.js";
import { count, money, saleWindow } from "../../lib/format.js";
import { t } from "../../lib/i18n.js";
import { ask } from "../../ui/dialog.js";
import { choiceField, reasonField } from "../../ui/fields.js";
import { button, facts, toast } from "../../ui/parts.js";
import { knownWarehouseField, unitsField } from "./stock-fields.js";

/** @import { Goods } from '../../lib/types.js' */

/**
 * @param {Goods} goods
 * @param {Partial<Goods>} body
 */
export const patchGoods = ({ id }, body) => call("PATCH", `/goods/${id}`, { body });

/**
 * @param {Goods} goods
 * @param {() => unknown} after
 */
export function pauseButton(goods, after) {
  return button(goods.paused ? t("Resume") : t("Pause"), async () => {
    await patchGoods(goods, { paused: !goods.paused });
    toast(
      t(goods.paused ? "“{name}” is resumed." : "“{name}” is paused, and takes no new orders.", { name: goods.name }),
    );
    await after();
  });
}

/**
 * @param {Goods} goods
 * @param {() => unknown} after
 * @param {'primary'} [kind]
 */
export function approveButton(goods, after, kind) {
  const approve = () =>
    ask({
      title: t("Approve these goods?"),
      text: t("Buyers will see them at once. Orders keep the price that they were placed at."),
      layout: facts([
        [t("Name"), goods.name],
        [t("Price"), money(goods.price)],
        [t("Available"), count(goods.stock.available)],
        [t("Sale time"), saleWindow(goods)],
      ]),
      submit: t("Approve"),
      act: () => patchGoods(goods, { approved: true }),
      done: () => t("The goods are approved."),
      after,
    });
  return button(t("Approve"), approve, kind);
}

/**
 * @param {Goods} goods
 * @param {() => unknown} after
 */
export function withdrawButton(goods, after) {
  return button(t("Withdraw"), () =>
    ask({
      title: t("Withdraw these goods?"),
      text: t("They become a draft, which buyers cannot see. Existing orders stay as they are."),
      submit: t("Withdraw"),
      act: () => patchGoods(goods, { approved: false }),
      done: () => t("The goods are withdrawn."),
      after,
    }),
  );
}

/**
 * @param {Goods} goods
 * @param {() => unknown} after
 */
export function adjustStock(goods, after) {
  ask({
    title: t("Adjust stock"),
    fields: [
      choiceField({
        name: "direction",
        label: t("Change"),
        choices: [
          ["add", t("Add units")],
          ["remove", t("Remove units")],
        ],
      }),
      unitsField("delta", 1),
      knownWarehouseField(Object.keys(goods.warehouses)),
      reasonField(),
    ],
    submit: t("Adjust stock"),
    act: ({ direction, delta, ...rest }, key) =>
      call("POST", `/goods/${goods.id}/stock`, { key, body: { delta: direction === "add" ? delta : -delta, ...rest } }),
    done: ({ stock }) => t("Available now: {count}", { count: count(stock.available) }),
    after,
  });
}

/**
 * @param {Goods} goods
 * @param {() => unknown} after
 */
export function cancelUnpaid(goods, after) {
  let cancelled = 0;
  ask({
    title: t("Cancel every unpaid order?"),
    text: t(
      "Every unpaid order with “{name}” is cancelled, and its units go back on sale. This cannot be undone. If the price was wrong, pause the sale first.",
      { name: goods.name },
    ),
    fields: [reasonField()],
    submit: t("Cancel unpaid orders"),
    danger: true,
    act: async (body) => {
      const answer = await call("POST", `/goods/${goods.id}/cancel-unpaid`, { body });
      cancelled += answer.cancelled;
      const left = { count: count(answer.left) };
      if (answer.left) throw new Error(t("WeChat did not answer. Orders still unpaid: {count}. Try again.", left));
    },
    done: () => t("Orders cancelled: {count}", { count: count(cancelled) }),
    after,
  });
}
