// The API's codes in an operator's words. A code that a newer server adds is shown as it is.

import { ApiError } from "./api.js";
import { t } from "./i18n.js";

/** @typedef {'good' | 'warn' | 'bad' | 'info' | 'plain'} Tone */
/** @typedef {Record<string, [label: string, tone: Tone]>} States */

/** @type {States} */
export const ORDER_STATES = {
  unpaid: [t("Unpaid"), "warn"],
  paid: [t("Paid"), "good"],
  cancelled: [t("Cancelled"), "plain"],
  closed: [t("Closed"), "plain"],
  refunding: [t("Refunding"), "info"],
  refunded: [t("Refunded"), "plain"],
  failed: [t("Failed"), "bad"],
};

/** @type {States} */
export const PAYMENT_OUTCOMES = { paid: [t("Paid"), "good"], refund_due: [t("To be returned"), "warn"] };

/** @type {States} */
export const REFUND_STATES = { due: [t("Due"), "warn"], completed: [t("Completed"), "good"] };

/** @type {States} */
export const DELIVERY_KINDS = {
  webhook: [t("Webhook"), "plain"],
  search: [t("Search index"), "plain"],
  refund: [t("WeChat refund"), "warn"],
  trade: [t("WeChat trade"), "warn"],
  intake: [t("Order message"), "info"],
};

const CODES = new Map(
  Object.entries({
    buyer: t("Buyer"),
    operator: t("Operator"),
    service: t("Shop backend"),
    shop: t("Shop backend"),
    timer: t("Timer"),
    wechat: t("WeChat Pay"),
    late: t("Paid too late"),
    already_paid: t("Paid twice"),
    wrong_amount: t("Wrong amount"),
    order_failed: t("The order had failed"),
    unknown_order: t("No such order"),
    sold_out: t("Sold out"),
    limit_reached: t("Over the limit"),
    duplicate: t("Duplicate request"),
    invalid: t("Damaged message"),
    "order.created": t("Created"),
    "order.failed": t("Failed"),
    "order.updated": t("Changed"),
    "order.paid": t("Paid"),
    "order.cancelled": t("Cancelled"),
    "order.closed": t("Closed"),
    "order.refunding": t("Refunding"),
    "order.refunded": t("Refunded"),
    "refund.due": t("Refund requested"),
    "refund.completed": t("Refund completed"),
  }),
);

/** @type {Record<string, string>} */
const PROBLEMS = {
  no_answer: t("flashsale did not answer. Check the connection and try again."),
  unavailable: t("A server is not available. Try again in a moment."),
  token_invalid: t("That is not the admin token."),
  forbidden: t("That is not the admin token."),
  not_found: t("It no longer exists."),
  goods_not_found: t("No such goods"),
  order_not_found: t("No such order"),
  order_pending: t("This order is still in the queue. Try again in a moment."),
  illegal_transition: t("The order has changed, and this is no longer possible."),
  insufficient_stock: t("Only available units can be removed."),
  refund_too_large: t("That is more than is left to refund."),
  idempotency_key_reused: t("An earlier attempt went through. Close this and reload to see it."),
  too_many_webhooks: t("There are too many webhooks. Delete one first."),
};

/** @param {string} code An actor, a provider, a reason or an event type. */
export const word = (code) => CODES.get(code) ?? code;

/**
 * What went wrong, and the server's own account of it where that adds something.
 * @param {unknown} error
 * @returns {{ summary: string, detail?: string }}
 */
export function explain(error) {
  if (!(error instanceof ApiError)) return { summary: error instanceof Error ? error.message : String(error) };
  const summary = PROBLEMS[error.code];
  return summary ? { summary, detail: error.message } : { summary: error.message || error.code };
}
