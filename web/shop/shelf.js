// The list of goods.

import { client } from "./buyer.js";
import { money, paint, saleClock, unitsLeft } from "./goods.js";
import { element, keepFresh, write } from "./page.js";
import { word } from "./words.js";

/** @import { Goods } from '../../clients/js/types.js' */

/** @param {AbortSignal} signal */
export function showShelf(signal) {
  if (!element("#shelf-list").children.length) write("#shelf-state", word("loading"));
  keepFresh(client.listGoods, ({ data }) => draw(data), signal);
}

/**
 * Rows are kept and rewritten, so a tap or the focus is not lost to a refresh.
 * @param {Goods[]} all
 */
function draw(all) {
  const list = element("#shelf-list");
  const template = /** @type {HTMLTemplateElement} */ (element("#shelf-item"));
  while (list.children.length < all.length) list.append(template.content.cloneNode(true));
  while (list.children.length > all.length) list.lastElementChild?.remove();
  write("#shelf-state", all.length ? "" : word("no_goods"));
  all.forEach((goods, index) => {
    const row = list.children[index];
    element("a", row).setAttribute("href", `#${goods.id}`);
    paint(element(".picture", row), goods);
    write("h2", goods.name, row);
    write(".price", money(goods.price, goods.currency), row);
    write("[data-slot=clock]", saleClock(goods), row);
    write("[data-slot=left]", unitsLeft(goods), row);
  });
}
