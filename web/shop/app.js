// The demo shop: the shelf at `#`, and one sale at `#GOODS_ID`. A real shop would start from `buyer.js` and `sale.js`.

import { client } from "./buyer.js";
import { startDemoControls } from "./demo.js";
import { element, write } from "./page.js";
import { showSale } from "./sale.js";
import { showShelf } from "./shelf.js";
import { translatePage, word } from "./words.js";

let visit = new AbortController();

function show() {
  visit.abort();
  visit = new AbortController();
  const goodsId = Number(location.hash.slice(1));
  element("#shelf").hidden = Boolean(goodsId);
  element("#sale").hidden = true;
  element("#crowd").hidden = true;
  write("#crowd-state", goodsId ? "" : word("crowd_where"));
  if (goodsId) showSale(goodsId, visit.signal);
  else showShelf(visit.signal);
}

translatePage();
startDemoControls();
addEventListener("hashchange", show);
show();
// Without the server's clock, countdowns go by this device's.
client.syncClock().catch(console.warn);
