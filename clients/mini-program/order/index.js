// One order, with pay and cancel. It shows only what the shop says: a payment sheet that closes is no proof.

import { shop } from "../shop.js";
import { countdown, explain, yuan } from "../words.js";

/** @import { Order } from "../../js/types.js" */

const TITLES = {
  unpaid: "抢到了，待付款",
  paid: "已付款",
  cancelled: "已取消",
  closed: "超时未付款，已关闭",
  refunding: "退款中",
  refunded: "已退款",
};

/** @type {(order: Order, now: number) => Record<string, unknown>} */
const view = ({ sn, state, items, amount_due, pay_by }, now) => ({
  sn,
  items,
  title: TITLES[state],
  unpaid: state === "unpaid",
  amount: yuan(amount_due),
  timeLeft: countdown(Date.parse(pay_by) - now),
});

Page({
  data: { order: /** @type {ReturnType<typeof view> | null} */ (null), busy: false, notice: "" },
  sn: "",
  order: /** @type {Order | null} */ (null),
  loading: false,
  /** The buyer has been through the payment sheet, and the shop is about to hear of it. */
  confirming: false,
  ticker: 0,

  onLoad({ sn = "" }) {
    this.sn = sn;
  },

  async onShow() {
    this.ticker = setInterval(() => this.tick(), 1000);
    await this.load();
  },

  onHide() {
    clearInterval(this.ticker);
  },

  onUnload() {
    this.onHide();
  },

  /** Asks the shop again only while a change is expected. */
  tick() {
    if (this.order?.state !== "unpaid") return;
    this.show(this.order);
    if (this.confirming || shop.now() >= Date.parse(this.order.pay_by)) this.load();
  },

  async load() {
    if (this.loading) return;
    this.loading = true;
    try {
      this.show(await shop.order(this.sn));
    } catch (error) {
      this.setData({ notice: explain(error) });
    }
    this.loading = false;
  },

  /** @param {Order} order */
  show(order) {
    // Replies can overtake each other.
    if (this.order && order.version < this.order.version) return;
    if (order.state !== this.order?.state) this.setData({ notice: "" });
    this.order = order;
    this.setData({ order: view(order, shop.now()) });
  },

  async pay() {
    await this.act(async () => {
      const sheet = await shop.pay(this.sn);
      this.confirming = await wx.requestPayment(sheet).then(
        () => true,
        () => false,
      );
      this.setData({ notice: this.confirming ? "正在确认付款结果…" : "付款未完成" });
    });
  },

  async cancel() {
    const { confirm } = await wx.showModal({ title: "取消订单", content: "取消后，商品会让给其他人。" });
    if (confirm) await this.act(async () => this.show(await shop.cancel(this.sn)));
  },

  /** @param {() => Promise<void>} action */
  async act(action) {
    if (this.data.busy) return;
    this.setData({ busy: true, notice: "" });
    await action().catch((error) => this.setData({ notice: explain(error) }));
    await this.load();
    this.setData({ busy: false });
  },
});
