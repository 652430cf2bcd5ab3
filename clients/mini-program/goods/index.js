// The sale: a countdown, a choice of size, and the queue until there is an order or a reason why not.

import { shop } from "../shop.js";
import { explain } from "../words.js";
import { cards } from "./cards.js";

/** @import { Goods, Order } from "../../js/types.js" */

const TICK_MS = 100;

Page({
  data: { cards: /** @type {ReturnType<typeof cards>} */ ([]), queueing: false, notice: "" },
  goods: /** @type {Goods[]} */ ([]),
  chosen: /** @type {Record<string, number>} */ ({}),
  lastOpened: "",
  ticker: 0,

  async onShow() {
    this.ticker = setInterval(() => this.draw(), TICK_MS);
    await this.catchUp();
  },

  onHide() {
    clearInterval(this.ticker);
  },

  onUnload() {
    this.onHide();
  },

  async onPullDownRefresh() {
    await this.catchUp();
    wx.stopPullDownRefresh();
  },

  /** Resuming also logs the buyer in, well before the sale opens. */
  async catchUp() {
    this.setData({ notice: "" });
    const resumed = shop.resume({ onQueued: () => this.setData({ queueing: true }) });
    await Promise.all([this.load(), this.follow(resumed)]);
  },

  async load() {
    try {
      const [{ data }] = await Promise.all([shop.listGoods({ limit: 200 }), shop.syncClock()]);
      this.goods = data;
      this.draw();
    } catch (error) {
      this.setData({ notice: explain(error) });
    }
  },

  draw() {
    const next = cards(this.goods, this.chosen, shop.now());
    if (JSON.stringify(next) !== JSON.stringify(this.data.cards)) this.setData({ cards: next });
  },

  /** @param {WechatMiniprogram.RadioGroupChange} event */
  choose({ currentTarget, detail }) {
    this.chosen[currentTarget.dataset.group] = Number(detail.value);
    this.draw();
  },

  /** @param {WechatMiniprogram.BaseEvent} event */
  async buy({ currentTarget }) {
    const goods = this.goods.find(({ id }) => id === currentTarget.dataset.id);
    if (!goods || this.data.queueing) return;
    this.setData({ queueing: true, notice: "" });
    await this.follow(shop.buy({ items: [{ goods_id: goods.id }], expected_total: goods.price }));
    if (this.data.notice) await this.load();
  },

  /** A tap and a return from the background may follow the same purchase. @param {Promise<Order | null>} purchase */
  async follow(purchase) {
    try {
      const order = await purchase;
      if (!order || order.sn === this.lastOpened) return;
      this.lastOpened = order.sn;
      this.setData({ queueing: false });
      openOrder(order);
    } catch (error) {
      this.setData({ queueing: false, notice: explain(error) });
    }
  },

  async openLatestOrder() {
    try {
      const [order] = (await shop.listOrders({ limit: 1 })).data;
      if (order) openOrder(order);
      else this.setData({ notice: "还没有订单" });
    } catch (error) {
      this.setData({ notice: explain(error) });
    }
  },
});

const openOrder = (/** @type {Order} */ { sn }) => wx.navigateTo({ url: `../order/index?sn=${sn}` });
