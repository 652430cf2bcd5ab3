// All that the shop says, in English and Chinese. States and refusals are under the API's own codes.

import { Refusal } from "../../clients/js/flashsale.js";

const CHOICE = "flashsale.language";

const WORDS = {
  shop: ["Demo shop", "演示商店"],
  other_language: ["中文", "English"],
  loading: ["Loading…", "加载中…"],
  no_goods: ["Nothing is on sale. Create and approve goods in the console.", "暂无商品，请在控制台新建并审核。"],
  all_goods: ["‹ All goods", "‹ 全部商品"],
  starts_in: ["Starts in {}", "距开始 {}"],
  ends_in: ["Ends in {}", "距结束 {}"],
  on_sale: ["On sale now", "抢购中"],
  left: ["{} left", "剩余 {} 件"],
  may_return: ["{} may come back", "{} 件未支付，仍有机会"],
  limit: ["Limit {} each", "每人限购 {} 件"],

  buy: ["Buy now", "立即抢购"],
  sending: ["Sending…", "提交中…"],
  queueing: ["In the queue…", "排队中…"],
  pay: ["Pay (pretend)", "模拟支付"],
  cancel: ["Cancel order", "取消订单"],
  pay_within: ["Pay within {}", "支付剩余 {}"],

  unpaid: ["You got it!", "抢到了！"],
  paid: ["Paid. Thank you!", "支付成功"],
  cancelled: ["Order cancelled", "订单已取消"],
  closed: ["Closed: not paid in time", "超时未支付，订单已关闭"],
  refunding: ["Refund on its way", "退款中"],
  refunded: ["Refunded", "已退款"],

  not_started: ["Not started yet", "尚未开始"],
  ended: ["The sale has ended", "抢购已结束"],
  paused: ["Paused for a moment", "抢购暂停中"],
  sold_out: ["Sold out", "已售罄"],
  limit_reached: ["You have reached the limit for these goods.", "你已达到该商品的限购数量。"],
  price_changed: ["The price has just changed. Have another look.", "价格刚刚有变动，请确认后再试。"],
  grant_required: ["This sale is for invited buyers only.", "本场抢购仅限受邀买家。"],
  goods_not_found: ["These goods are not on sale.", "该商品未上架。"],
  purchase_pending: ["Another purchase is unfinished. Reload the page.", "还有一笔抢购未完成，请刷新页面。"],
  illegal_transition: ["The order has changed meanwhile.", "订单状态已变化。"],
  payment_expired: ["The time to pay is over.", "已超过支付时限。"],
  no_answer: ["The shop is not answering. Try again in a moment.", "商店暂时没有响应，请稍后再试。"],

  demo: ["Demo controls", "演示工具"],
  console: ["Open the console", "打开控制台"],
  crowd: ["Send a crowd of {} buyers", "放入 {} 位买家一起抢"],
  crowd_where: ["Open a sale to buy, or to send a crowd at it.", "打开一个商品即可抢购，或放入一群买家。"],
  crowd_sent: ["Here they come. Watch them in the console.", "买家正在涌入，去控制台看看吧。"],
  buyer: ["Shopping as", "当前买家"],
  switch: ["Switch", "切换"],
  buyer_length: ["A buyer’s id has 1 to {} bytes.", "买家 ID 须为 1 到 {} 个字节。"],
};

/** @typedef {keyof typeof WORDS} Word */

export const language = (localStorage.getItem(CHOICE) ?? navigator.language).startsWith("zh") ? "zh-CN" : "en";

/**
 * @param {Word} name
 * @param {string | number} [value] What goes in place of `{}`.
 */
export const word = (name, value) => WORDS[name][language === "en" ? 0 : 1].replace("{}", String(value));

/** @param {unknown} error */
export function explain(error) {
  if (!(error instanceof Refusal) || error.temporary) return word("no_answer");
  return error.code in WORDS ? word(/** @type {Word} */ (error.code)) : error.message;
}

export function translatePage() {
  document.documentElement.lang = language;
  for (const node of document.querySelectorAll("[data-word]")) {
    node.textContent = word(/** @type {Word} */ (node.getAttribute("data-word")));
  }
  document.querySelector("#language")?.addEventListener("click", () => {
    localStorage.setItem(CHOICE, language === "en" ? "zh-CN" : "en");
    location.reload();
  });
}
