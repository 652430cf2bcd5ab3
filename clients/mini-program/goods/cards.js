// What the goods page shows. The sizes of an article are goods in one limit group, and share a card.

import { countdown, yuan } from "../words.js";

/** @import { Goods } from "../../js/types.js" */

/**
 * @param {Goods[]} goods
 * @param {Record<string, number>} chosen The goods that the buyer picked in each group.
 * @param {number} now
 */
export function cards(goods, chosen, now) {
  return [...new Set(goods.map(groupOf))].map((group) => {
    const sizes = goods.filter((size) => groupOf(size) === group).sort((a, b) => a.id - b.id);
    // The choice never moves by itself, or a tap could buy a size that the buyer did not mean.
    const picked = sizes.find(({ id }) => id === chosen[group]) ?? sizes[0];
    return {
      group,
      goodsId: picked.id,
      image: picked.image_url,
      sizes: sizes.map(({ id, name, price, available }) => ({ id, name, price: yuan(price), available })),
      ...button(picked, now),
    };
  });
}

const groupOf = (/** @type {Goods} */ { id, limit_group }) => (limit_group ? `group ${limit_group}` : `goods ${id}`);

/** @type {(goods: Goods, now: number) => { open: boolean, label: string }} */
function button({ starts_at, ends_at, paused, available, locked }, now) {
  const untilStart = starts_at ? Date.parse(starts_at) - now : 0;
  if (ends_at && now >= Date.parse(ends_at)) return { open: false, label: "已结束" };
  if (paused) return { open: false, label: "暂停抢购" };
  if (untilStart > 0) return { open: false, label: `${countdown(untilStart)} 后开抢` };
  if (available > 0) return { open: true, label: "立即抢购" };
  return locked > 0 ? { open: true, label: "有人还没付款，再试试" } : { open: false, label: "已售罄" };
}
