// Every payment that came in, and whether it paid its order or has to go back.

import { money, time } from "../../lib/format.js";
import { t } from "../../lib/i18n.js";
import { PAYMENT_OUTCOMES, word } from "../../lib/words.js";
import { mono, note, stateBadge } from "../../ui/parts.js";
import { ledgerPage } from "./parts.js";

/** @import { Payment, Visit } from '../../lib/types.js' */
/** @import { Column } from '../../ui/table.js' */

/** @type {Column<Payment>[]} */
export const PAYMENT_COLUMNS = [
  { title: t("Payment"), kind: "text", cell: ({ provider, payment_id }) => [word(provider), note(mono(payment_id))] },
  { title: t("Amount"), kind: "number", cell: ({ amount }) => money(amount) },
  {
    title: t("State"),
    cell: ({ outcome, reason }) => [stateBadge(PAYMENT_OUTCOMES, outcome), note(reason && word(reason))],
  },
  { title: t("Time"), cell: ({ paid_at }) => time(paid_at) },
];

/** @param {Visit} visit */
export function paymentsPage({ query }) {
  return ledgerPage(query, {
    list: "payments",
    title: t("Payments"),
    states: PAYMENT_OUTCOMES,
    columns: () => PAYMENT_COLUMNS,
    empty: [t("No payments yet"), t("Payments appear here as WeChat Pay or your backend reports them.")],
  });
}
