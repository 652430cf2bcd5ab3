// Refunds, and confirming those that the shop has paid back itself.

import { call } from "../../lib/api.js";
import { money, time } from "../../lib/format.js";
import { t } from "../../lib/i18n.js";
import { REFUND_STATES, word } from "../../lib/words.js";
import { ask } from "../../ui/dialog.js";
import { textField } from "../../ui/fields.js";
import { button, mono, note, stateBadge } from "../../ui/parts.js";
import { ledgerPage } from "./parts.js";

/** @import { Refund, Visit } from '../../lib/types.js' */
/** @import { Column } from '../../ui/table.js' */

/** @param {Visit} visit */
export function refundsPage({ query }) {
  return ledgerPage(query, {
    list: "refunds",
    title: t("Refunds"),
    states: REFUND_STATES,
    columns: refundColumns,
    empty: [t("No refunds yet"), t("Refunds that you make appear here, as do payments that have to go back.")],
  });
}

/**
 * @param {() => unknown} reload
 * @returns {Column<Refund>[]}
 */
export function refundColumns(reload) {
  return [
    {
      title: t("Paid back by"),
      kind: "text",
      cell: ({ provider, provider_id }) => [word(provider), note(provider_id && mono(provider_id))],
    },
    { title: t("Amount"), kind: "number", cell: ({ amount }) => money(amount) },
    {
      title: t("State"),
      kind: "text",
      cell: ({ state, reason }) => [stateBadge(REFUND_STATES, state), note(reason && word(reason))],
    },
    { title: t("Time"), cell: ({ created_at }) => time(created_at) },
    {
      title: t("Actions"),
      kind: "actions",
      cell: (refund) => refund.state === "due" && button(t("Confirm"), () => confirmRefund(refund, reload)),
    },
  ];
}

/**
 * @param {Refund} refund
 * @param {() => unknown} after
 */
function confirmRefund({ id, amount, payment_id, provider }, after) {
  const values = { amount: money(amount), payment: payment_id };
  ask({
    title: t("Confirm this refund?"),
    text:
      provider === "wechat"
        ? t(
            "WeChat Pay refunds confirm themselves. Go on only if {amount} of payment {payment} went back another way. This cannot be undone.",
            values,
          )
        : t(
            "This records that {amount} of payment {payment} has gone back to the buyer. It moves no money, and cannot be undone.",
            values,
          ),
    fields: [
      textField({ name: "provider_id", label: t("The provider’s refund ID"), max: 128, required: true, wide: true }),
    ],
    submit: t("Confirm refund"),
    act: (body) => call("POST", `/refunds/${id}/confirm`, { body }),
    done: () => t("The refund is confirmed."),
    after,
  });
}
