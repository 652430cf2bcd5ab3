// The units of the goods on show: those that the operator chose, or else those whose stock moved most just now.

import { get } from "../../lib/api.js";
import { fill, h } from "../../lib/dom.js";
import { money } from "../../lib/format.js";
import { t } from "../../lib/i18n.js";
import { repeat } from "../../lib/repeat.js";
import { loading } from "../../ui/loading.js";
import { card, emptyState, link, note, row } from "../../ui/parts.js";
import { pauseButton } from "../goods/actions.js";
import { goodsBadge, goodsState, stockSummary } from "../goods/parts.js";

/** @import { Content } from "../../lib/dom.js" */
/** @import { Goods } from '../../lib/types.js' */

/** @type {Goods[]} The last reading. It outlives the page, so that a sale which ran meanwhile is the one shown. */
let known = [];
/** @type {number | undefined} */
let busiest;

/**
 * @param {string | null} chosen A goods id.
 * @param {AbortSignal} signal
 */
export function unitsCard(chosen, signal) {
  const { node, reload } = loading(
    () => read(chosen),
    (all) => (all.length ? panel(all, chosen, signal) : nothingOnSale()),
  );
  // Once there is a panel it updates itself.
  repeat(async () => node.querySelector(".units") || reload(), 5000, signal);
  return card({}, node);
}

/** @param {string | null} chosen */
async function read(chosen) {
  /** @type {Goods[]} */
  const all = (await get("/goods", { approved: true })).data;
  if (chosen && !all.some(({ id }) => String(id) === chosen)) all.push(await get(`/goods/${Number(chosen)}`));
  // The goods on show have a head start, so that two sales at once do not take turns.
  const score = (/** @type {Goods} */ goods) => movement(goods) * (goods.id === busiest ? 3 : 1);
  const [mover] = all.filter(score).sort((a, b) => score(b) - score(a));
  busiest = mover?.id ?? busiest;
  known = all;
  return all;
}

/** @param {Goods} goods */
function movement({ id, stock }) {
  const before = known.find((goods) => goods.id === id)?.stock ?? stock;
  return Math.abs(stock.locked - before.locked) + Math.abs(stock.sold - before.sold);
}

/**
 * @param {Goods[]} all
 * @param {string | null} chosen
 */
function onShow(all, chosen) {
  return (
    all.find(({ id }) => id === (chosen ? Number(chosen) : busiest)) ??
    all.find(({ stock }) => stock.locked > 0) ??
    all.find((goods) => goodsState(goods) === "on_sale") ??
    all[0]
  );
}

/**
 * @param {Goods[]} first
 * @param {string | null} chosen
 * @param {AbortSignal} signal
 */
function panel(first, chosen, signal) {
  const [name, controls, body] = [row(), row(), h("div")];
  const node = h("div", { class: "units" }, h("div", { class: "card-head" }, name, controls), body);
  const [drawName, drawControls] = [redrawer(name), redrawer(controls)];

  /** @param {Goods[]} all */
  function show(all) {
    const goods = onShow(all, chosen);
    node.classList.toggle("stale", !goods);
    if (!goods) return;
    const title = h("h2", {}, link(`#/goods/${goods.id}`, goods.name));
    fill(body, stockSummary(goods.stock));
    drawName(goods.id, [title, note(money(goods.price)), goodsBadge(goods)]);
    drawControls(goods.id, [picker(all, chosen), pauseButton(goods, update)]);
  }

  const update = () => read(chosen).then(show, () => node.classList.add("stale"));
  show(first);
  repeat(async () => document.hidden || update(), 1000, signal);
  return node;
}

/**
 * Redraws a part only if its goods or its text have changed, so that it keeps the focus and an open menu.
 * @param {HTMLElement} part
 * @returns {(goodsId: number, content: Content) => void}
 */
function redrawer(part) {
  let drawn = "";
  return (goodsId, content) => {
    const fresh = row(content);
    const version = `${goodsId} ${fresh.textContent}`;
    if (version !== drawn) fill(part, [...fresh.childNodes]);
    drawn = version;
  };
}

/**
 * @param {Goods[]} all
 * @param {string | null} chosen
 */
function picker(all, chosen) {
  const onchange = () => (location.hash = select.value ? `#/live?goods=${select.value}` : "#/live");
  const select = h(
    "select",
    { "aria-label": t("Goods to watch"), onchange },
    h("option", { value: "" }, t("Follow the busiest")),
    all.map(({ id, name }) => h("option", { value: id, selected: String(id) === chosen }, name)),
  );
  return select;
}

function nothingOnSale() {
  return emptyState(t("Nothing is on sale"), link("#/goods", t("Create and approve goods to start a sale.")));
}
