// How prices, times and refusals are put to the buyer.

import { Refusal } from "../js/flashsale.js";

/** @type {Partial<Record<Refusal["code"], string>>} */
const REASONS = {
  sold_out: "来晚了，已经抢光",
  limit_reached: "已达限购数量，请查看我的订单",
  not_started: "抢购还没开始",
  ended: "抢购已结束",
  paused: "抢购已暂停",
  price_changed: "价格有变，请确认后再下单",
  grant_required: "你还没有本场的购买资格",
  goods_not_found: "商品已下架",
  purchase_pending: "上一单还在处理，请下拉刷新",
  order_not_found: "找不到这个订单",
  illegal_transition: "订单状态已变化",
  payment_expired: "已超过付款时间",
  provider_refused: "微信支付暂时无法受理，请联系商家",
  login_failed: "微信登录失败，请重试",
  not_configured: "商家尚未开通此功能",
};

/** @param {unknown} error */
export function explain(error) {
  if (!(error instanceof Refusal)) console.error(error);
  else if (error.temporary) return "网络繁忙，请重试，不会重复下单";
  else if (error.code in REASONS) return REASONS[error.code];
  return "出了点问题，请稍后再试";
}

/** @param {number} fen */
export const yuan = (fen) => `¥${Math.floor(fen / 100)}.${twoDigits(fen % 100)}`;

/** Rounds up, so that it never reads zero while there is time left. @param {number} ms */
export function countdown(ms) {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  return [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60, seconds % 60].map(twoDigits).join(":");
}

const twoDigits = (/** @type {number} */ number) => String(number).padStart(2, "0");
