// Cancelling and refunding an order. Neither can be undone, so both ask first.

import { call } from "../../lib/api.js";
import { money } from "../../lib/format.js";
import { t } from "../../lib/i18n.js";
import { ask } from "../../ui/dialog.js";
import { Mistake, checkField, moneyField, reasonField } from "../../ui/fields.js";

/** @import { Order } from '../../lib/types.js' */

/**
 * @param {Order} order
 * @param {() => unknown} after
 */
export function cancelOrder({ sn }, after) {
  ask({
    title: t("Cancel this order?"),
    text: t("Its units go back on sale. This cannot be undone."),
    fields: [reasonField()],
    submit: t("Cancel order"),
    danger: true,
    act: (body) => call("POST", `/orders/${sn}/cancel`, { body }),
    done: () => t("The order is cancelled."),
    after,
  });
}

/**
 * @param {Order} order
 * @param {() => unknown} after
 */
export function refundOrder({ sn, amount_due, amount_refunded }, after) {
  const left = amount_due - amount_refunded;
  ask({
    title: t("Refund this order?"),
    text: t("Up to {amount} can go back to the buyer. This cannot be undone.", { amount: money(left) }),
    fields: [
      moneyField({
        name: "amount",
        label: t("Amount"),
        value: left,
        min: Math.min(1, left),
        max: left,
        required: true,
        wide: true,
      }),
      reasonField(),
      checkField({ name: "restock", label: t("Put the units back on sale") }),
    ],
    submit: t("Refund"),
    danger: true,
    act: async (body, key) => {
      if (body.restock && body.amount < left) throw new Mistake(t("Only a full refund can put units back."), "restock");
      return call("POST", `/orders/${sn}/refunds`, { key, body });
    },
    done: ({ amount }) => t("A refund of {amount} is due.", { amount: money(amount) }),
    after,
  });
}
