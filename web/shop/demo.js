// What only `flashsale dev` can do: pay for pretend, send a crowd, and be any buyer.

import { Refusal } from "../../clients/js/flashsale.js";
import { becomeBuyer, buyer, client } from "./buyer.js";
import { element, write } from "./page.js";
import { explain, language, word } from "./words.js";

/** @import { Order } from '../../clients/js/types.js' */

const CROWD = 3000;
const MAX_BUYER_BYTES = 64;

export function startDemoControls() {
  const input = /** @type {HTMLInputElement} */ (element("#buyer"));
  input.value = buyer;
  input.addEventListener("input", () => {
    const bytes = new TextEncoder().encode(input.value.trim()).length;
    input.setCustomValidity(bytes > 0 && bytes <= MAX_BUYER_BYTES ? "" : word("buyer_length", MAX_BUYER_BYTES));
  });
  element("#who").addEventListener("submit", (event) => {
    event.preventDefault();
    becomeBuyer(input.value.trim());
  });
  write("#crowd", word("crowd", CROWD.toLocaleString(language)));
  call("/demo/info").then(({ console_url }) => element("#console").setAttribute("href", console_url), console.warn);
}

/**
 * @param {string} sn
 * @returns {Promise<Order>}
 */
export async function payForPretend(sn) {
  const { token } = await client.login();
  return (await call(`/demo/orders/${sn}/pay`, { method: "POST", headers: { authorization: `Bearer ${token}` } }))
    .order;
}

/** @param {number} goodsId */
export async function sendCrowd(goodsId) {
  const body = JSON.stringify({ goods_id: goodsId, buyers: CROWD });
  const sent = call("/demo/crowd", { method: "POST", headers: { "content-type": "application/json" }, body });
  write("#crowd-state", await sent.then(() => word("crowd_sent"), explain));
}

/**
 * @param {string} path
 * @param {RequestInit} [request]
 */
async function call(path, request) {
  const response = await fetch(path, request);
  const body = await response.json().catch(() => ({}));
  if (!response.ok) throw new Refusal(body);
  return body;
}
