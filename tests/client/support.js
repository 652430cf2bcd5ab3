// What the JavaScript tests share: the shop that tests/client.rs has started, and a bad link to it.

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const { SHOP_URL, ADMIN_URL, ADMIN_TOKEN, JWT_SECRET } = process.env;
assert.ok(SHOP_URL, "run these with: cargo test client:: -- --ignored");

export async function admin(method, path, body) {
  const headers = { authorization: `Bearer ${ADMIN_TOKEN}`, "content-type": "application/json" };
  const response = await fetch(`${ADMIN_URL}/admin/v1${path}`, { method, headers, body: JSON.stringify(body) });
  if (!response.ok) assert.fail(await response.text());
  return response.json();
}

/** With no limit by default, so that nothing but the client prevents a second order. */
export async function createGoods(fields) {
  const defaults = { name: "Tea", price: 100, stock: 100, approved: true, limit_per_buyer: null };
  return (await admin("POST", "/goods", { ...defaults, ...fields })).id;
}

/** The numbers of all orders for these goods, once nothing is pending. */
export async function ordersOf(goodsId) {
  await eventually(async () => (await admin("GET", "/status")).pending === 0);
  return (await admin("GET", `/orders?goods_id=${goodsId}&limit=200`)).data.map(({ sn }) => sn).sort();
}

export function token(buyer, validForSeconds = 3600) {
  const encode = (part) => Buffer.from(JSON.stringify(part)).toString("base64url");
  const signed = `${encode({ alg: "HS256" })}.${encode({ sub: buyer, exp: Math.floor(Date.now() / 1000) + validForSeconds })}`;
  return `${signed}.${createHmac("sha256", JWT_SECRET).update(signed).digest("base64url")}`;
}

export function memoryStorage() {
  const items = new Map();
  return {
    items,
    getItem: (key) => items.get(key) ?? null,
    setItem: (key, value) => items.set(key, value),
    removeItem: (key) => items.delete(key),
  };
}

/** tests/client.rs ends a run that waits too long. */
export async function eventually(holds) {
  while (!(await holds())) await sleep(20);
}

export const DROP_REQUEST = Symbol("drop the request");
export const DROP_REPLY = Symbol("drop the reply");
export const isCreate = ({ method, url }) => method === "POST" && url === "/v1/orders";
export const isPoll = ({ method, url }) => method === "GET" && url.startsWith("/v1/orders/");

/** A fault for the first requests that match, one of `fates` each. */
export const inTurn = (matches, fates) => (request) => (matches(request) ? fates.shift() : undefined);

/**
 * A proxy to the shop, closed with the test. `link.fault(request)` decides each request's fate: one of the drops, a
 * `{ status, headers, body }` to answer in the shop's place, or nothing to let it through.
 */
export async function openLink(test, fault = () => {}) {
  const link = { fault, requests: [] };
  const server = createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    const request = { method, url, headers, body: await text(incoming), atMs: performance.now() };
    link.requests.push(request);
    const fate = await link.fault(request);
    const reply = fate === undefined || fate === DROP_REPLY ? await forward(request) : fate;
    if (typeof fate === "symbol") outgoing.destroy();
    else outgoing.writeHead(reply.status, reply.headers).end(reply.body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  test.after(() => server.close().closeAllConnections());
  return Object.assign(link, { url: `http://127.0.0.1:${server.address().port}` });
}

async function forward({ method, url, headers, body }) {
  const response = await fetch(SHOP_URL + url, { method, headers, body: body || undefined });
  return { status: response.status, headers: Object.fromEntries(response.headers), body: await response.text() };
}
