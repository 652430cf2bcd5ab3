// The client, logged in as this tab's buyer. A real shop's backend would issue the token after its own login.

import { createClient } from "../../clients/js/flashsale.js";

const BUYER = "flashsale.buyer";

export const buyer = sessionStorage.getItem(BUYER) ?? `guest-${Math.random().toString(36).slice(2, 6)}`;
sessionStorage.setItem(BUYER, buyer);

export const client = createClient({
  login: (post) => post("/demo/token", { buyer }),
  storage: sessionStorage,
  attempts: 6,
});

/** @param {string} name */
export function becomeBuyer(name) {
  sessionStorage.setItem(BUYER, name);
  location.reload();
}
