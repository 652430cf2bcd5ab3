// One sale, from the countdown to the paid or cancelled order.

import { client } from "./buyer.js";
import { payForPretend, sendCrowd } from "./demo.js";
import { countdown, money, obstacle, paint, saleClock, unitsLeft } from "./goods.js";
import { element, keepFresh, write } from "./page.js";
import { explain, word } from "./words.js";

/** @import { Goods, Order } from '../../clients/js/types.js' */

/**
 * @typedef {object} Sale
 * @property {Goods} [goods]
 * @property {Order | null} order The buyer's latest order of these goods.
 * @property {'sending' | 'queueing' | 'working' | null} busy
 * @property {string} outcome Why the last action failed.
 */

/**
 * @param {number} goodsId
 * @param {AbortSignal} signal
 */
export function showSale(goodsId, signal) {
  /** @type {Sale} */
  const sale = { order: null, busy: null, outcome: "" };
  const progress = { onQueued: () => update({ busy: "queueing" }) };

  /** @param {Partial<Sale>} change */
  function update(change) {
    Object.assign(sale, change);
    if (sale.goods && !signal.aborted) draw(sale.goods, sale);
  }

  /**
   * @param {Sale['busy']} busy
   * @param {() => Promise<Order | null>} action
   */
  async function act(busy, action) {
    if (sale.busy) return;
    update({ busy, outcome: "" });
    try {
      update({ order: newer(sale.order, await action()), busy: null });
    } catch (error) {
      update({ outcome: explain(error), busy: null });
    }
  }

  async function latestOrder() {
    const poll = await client.myOrder(goodsId);
    return poll?.status === 2 ? poll.order : null;
  }

  /** @type {(selector: string, listener: () => unknown) => void} */
  const onClick = (selector, listener) => element(selector).addEventListener("click", listener, { signal });
  const buy = () => client.buy({ items: [{ goods_id: goodsId }], expected_total: sale.goods?.price }, progress);
  onClick("#buy", () => act("sending", buy));
  onClick("#pay", () => act("working", async () => sale.order && payForPretend(sale.order.sn)));
  onClick("#cancel", () => act("working", async () => sale.order && client.cancel(sale.order.sn)));
  onClick("#crowd", () => sendCrowd(goodsId));

  // A purchase that a reload interrupted goes on where it stopped.
  act("working", () => client.resume(progress).then(latestOrder));
  keepFresh(
    () => Promise.all([client.goods(goodsId), sale.order && client.order(sale.order.sn)]),
    ([goods, order]) => update({ goods, order: newer(sale.order, order) }),
    signal,
  );
  const ticker = setInterval(() => update({}), 100);
  signal.addEventListener("abort", () => clearInterval(ticker));
}

/**
 * A refresh that was on its way while the buyer acted must not bring back the older state.
 * @param {Order | null} known
 * @param {Order | null} read
 */
function newer(known, read) {
  if (!known || !read) return known ?? read;
  return (read.sn === known.sn ? read.version >= known.version : read.sn > known.sn) ? read : known;
}

/**
 * @param {Goods} goods
 * @param {Sale} sale
 */
function draw(goods, { order, busy, outcome }) {
  element("#sale").hidden = element("#crowd").hidden = false;
  paint(element("#picture"), goods);
  write("#name", goods.name);
  write("#description", goods.description ?? "");
  write("#price", money(goods.price, goods.currency));
  write("#clock", saleClock(goods));
  write("#left", unitsLeft(goods));
  write("#limit", goods.limit_per_buyer ? word("limit", goods.limit_per_buyer) : "");
  write("#outcome", outcome);

  const why = obstacle(goods);
  const buying = busy === "sending" || busy === "queueing";
  write("#buy", word(buying ? busy : (why ?? "buy")));
  element("#buy").hidden = order?.state === "unpaid";
  element("#buy").toggleAttribute("disabled", !buying && why !== null);
  for (const action of ["#buy", "#pay", "#cancel"]) element(action).ariaDisabled = busy && "true";

  element("#order").hidden = !order;
  if (order) drawOrder(order);
}

/** @param {Order} order */
function drawOrder({ sn, state, amount_due, currency, pay_by }) {
  element("#order").dataset.state = state;
  element("#order-actions").hidden = state !== "unpaid";
  write("#order-state", word(state));
  write("#order-total", money(amount_due, currency));
  write("#order-sn", sn);
  write("#order-clock", state === "unpaid" ? word("pay_within", countdown(pay_by)) : "");
}
