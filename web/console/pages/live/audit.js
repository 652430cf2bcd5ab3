// The audit's verdict. The audit reads every order, so it runs on opening, on demand and otherwise seldom.

import { get } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { clock, count } from "../../lib/format.js";
import { t } from "../../lib/i18n.js";
import { repeat } from "../../lib/repeat.js";
import { loading } from "../../ui/loading.js";
import { button, card, mono, note, notice } from "../../ui/parts.js";

/** @import { Audit } from '../../lib/types.js' */

const EVERY_MS = 5 * 60_000;

/** @type {Promise<Audit> | null} Shared, so that leaving the page and coming back does not start a second one. */
let running = null;

/** @param {AbortSignal} signal */
export function auditCard(signal) {
  const { node, reload } = loading(() => (running ??= get("/audit").finally(() => (running = null))), verdict);
  repeat(async () => document.hidden || reload(), EVERY_MS, signal);
  return card({ title: t("Audit"), actions: button(t("Check now"), reload) }, node);
}

/** @param {Audit} audit */
function verdict({ balanced, goods, orders, findings }) {
  const scope = { goods: count(goods), orders: count(orders), time: clock(Date.now()) };
  return h(
    "div",
    { class: "card-body stack" },
    notice(
      balanced ? "good" : "bad",
      h("strong", {}, balanced ? t("The books balance") : t("The books do not balance")),
      note(t("Goods: {goods} · Orders: {orders} · Checked at {time}", scope)),
    ),
    findings.map(({ check, detail }) => h("div", {}, mono(check), note(detail))),
  );
}
