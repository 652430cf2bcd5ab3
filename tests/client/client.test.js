// The client over `fetch`, against the real shop, through a link that misbehaves.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";

import { Refusal, createClient } from "../../clients/js/flashsale.js";
import { DROP_REPLY, DROP_REQUEST, inTurn, isCreate, isPoll, openLink } from "./support.js";
import { createGoods, eventually, memoryStorage, ordersOf, token } from "./support.js";

function clientOn(link, { buyer = randomUUID(), ...options } = {}) {
  const login = async () => ({ buyer, token: token(buyer) });
  return createClient({ baseUrl: link.url, storage: memoryStorage(), login, ...options });
}

const cart = (goodsId) => ({ items: [{ goods_id: goodsId }] });
const json = (status, body, headers) => ({ status, headers, body: JSON.stringify(body) });

test("each buy makes exactly one order when requests and replies are lost", async (t) => {
  const goods = await createGoods();
  const seen = new Set();
  // Every purchase loses its first reply. After that, a third of all traffic is lost, in either direction.
  const link = await openLink(t, ({ headers: { "idempotency-key": key } }) => {
    if (key && !seen.has(key)) return seen.add(key) && DROP_REPLY;
    return [DROP_REQUEST, DROP_REPLY][Math.floor(Math.random() * 6)];
  });
  const buyTwice = async (shop) => [await shop.buy(cart(goods)), await shop.buy(cart(goods))];

  const orders = await Promise.all(Array.from({ length: 25 }, () => buyTwice(clientOn(link, { attempts: 30 }))));

  const numbers = orders.flat().map(({ sn }) => sn);
  assert.deepEqual(await ordersOf(goods), numbers.sort());
});

test("the buyer of the last unit finds the order after losing the reply", async (t) => {
  const goods = await createGoods({ stock: 1 });
  const order = await clientOn(await openLink(t, inTurn(isCreate, [DROP_REPLY]))).buy(cart(goods));
  assert.deepEqual(await ordersOf(goods), [order.sn]);
});

test("a second tap joins the purchase, and another cart has to wait", async (t) => {
  const [goods, other, link] = [await createGoods(), await createGoods(), await openLink(t)];
  const shop = clientOn(link);

  const taps = Promise.all([shop.buy(cart(goods)), shop.buy(cart(goods)), shop.resume()]);
  await assert.rejects(shop.buy(cart(other)), { code: "purchase_pending" });

  const [sn] = await taps.then(() => ordersOf(goods));
  assert.deepEqual(
    (await taps).map((order) => order.sn),
    [sn, sn, sn],
  );
  assert.equal(link.requests.filter(isCreate).length, 1);
});

for (const [when, matches] of Object.entries({ "before the answer": isCreate, "in the queue": isPoll })) {
  test(`an app that is killed ${when} resumes its purchase`, async (t) => {
    const [goods, buyer, storage] = [await createGoods(), randomUUID(), memoryStorage()];
    let savedAtDeath;
    const link = await openLink(t, (request) => {
      if (savedAtDeath || !matches(request)) return;
      savedAtDeath = [...storage.items];
      return DROP_REPLY;
    });
    await assert.rejects(clientOn(link, { buyer, storage, attempts: 1 }).buy(cart(goods)));
    const disk = memoryStorage();
    for (const [key, value] of savedAtDeath) disk.setItem(key, value);

    assert.equal(await clientOn(link, { buyer: "somebody else", storage: disk }).resume(), null);
    const restarted = clientOn(link, { buyer, storage: disk });
    const order = await restarted.resume();
    assert.deepEqual(await ordersOf(goods), [order.sn]);
    assert.equal(await restarted.resume(), null);
  });
}

test("after the client gives up, buying again continues the same purchase", async (t) => {
  const goods = await createGoods();
  const shop = clientOn(await openLink(t, inTurn(isCreate, [DROP_REPLY, DROP_REQUEST])), { attempts: 2 });

  await assert.rejects(shop.buy(cart(goods)), { code: "unreachable", temporary: true });
  const order = await shop.buy(cart(goods));
  assert.deepEqual(await ordersOf(goods), [order.sn]);
});

test("a purchase from long ago is not sent", async (t) => {
  const goods = await createGoods();
  const shop = clientOn(await openLink(t, inTurn(isCreate, [DROP_REQUEST])), { attempts: 1 });
  await assert.rejects(shop.buy(cart(goods)), { code: "unreachable" });

  const tomorrow = Date.now() + 86_400_000;
  t.mock.method(Date, "now", () => tomorrow);
  assert.equal(await shop.resume(), null);
});

test("pages from proxies are unknown outcomes, and Retry-After is honoured", async (t) => {
  const goods = await createGoods();
  const fates = [
    { status: 503, headers: { "retry-after": "1" }, body: "<h1>Busy</h1>" },
    json(429, { status: 429, code: "rate_limited", detail: "slow down", retry_after: 1 }),
    { status: 200, body: "<h1>Join this Wi-Fi</h1>" },
    json(403, { code: "blocked" }),
  ];
  const link = await openLink(t, inTurn(isCreate, fates));

  const order = await clientOn(link).buy(cart(goods));

  const [first, second, third] = link.requests.map(({ atMs }) => atMs);
  assert.ok(second - first > 990 && third - second > 990, `sent at ${[first, second, third]}`);
  assert.deepEqual(await ordersOf(goods), [order.sn]);
});

test("an expired token is renewed, once for all the requests that it failed", async (t) => {
  const [goods, buyer] = [await createGoods(), randomUUID()];
  let logins = 0;
  const login = async () => ({ buyer, token: token(buyer, ++logins === 1 ? -3600 : 3600) });
  const shop = clientOn(await openLink(t), { login });

  const [order] = await Promise.all([shop.buy(cart(goods)), shop.listOrders(), shop.myOrder(goods)]);
  assert.deepEqual([order.buyer, logins], [buyer, 2]);
});

test("a token that stays bad is reported, and the purchase is kept for a better one", async (t) => {
  const [goods, buyer, storage, link] = [await createGoods(), randomUUID(), memoryStorage(), await openLink(t)];
  const locked = clientOn(link, { storage, login: async () => ({ buyer, token: "nonsense" }) });

  await assert.rejects(locked.buy(cart(goods)), { code: "token_invalid", temporary: false });
  assert.equal(link.requests.length, 2);
  assert.equal((await clientOn(link, { buyer, storage }).resume()).buyer, buyer);
});

test("refusals are typed and final", async (t) => {
  const link = await openLink(t);
  const shop = clientOn(link);
  const limited = await createGoods({ limit_per_buyer: 1 });
  const { sn } = await shop.buy(cart(limited));
  const soldOut = await createGoods({ stock: 0 });

  for (const [order, expected] of [
    [cart(limited), { code: "limit_reached", status: 409, sn }],
    [cart(soldOut), { code: "sold_out", goodsId: soldOut }],
    [cart(await createGoods({ starts_at: "2999-01-01T00:00:00Z" })), { code: "not_started" }],
    [{ ...cart(await createGoods()), expected_total: 99 }, { code: "price_changed" }],
    [{ items: [] }, { code: "invalid_request" }],
  ]) {
    await assert.rejects(shop.buy(order), { constructor: Refusal, temporary: false, ...expected });
    assert.equal(await shop.resume(), null);
  }
  assert.equal(link.requests.filter(isCreate).length, 6);
});

test("the queue is long-polled to a failure, or through a duplicate to the first order", async (t) => {
  const [goods, link] = [await createGoods(), await openLink(t)];
  const shop = clientOn(link);
  const first = await shop.buy(cart(goods));
  // The real shop fails an accepted order only after it has lost data, so the link says so for it.
  const pollsSay = (...bodies) =>
    inTurn(
      isPoll,
      bodies.map((body) => json(200, body)),
    );

  let queued;
  link.fault = pollsSay({ status: 1 }, { status: 1 }, { status: 3, reason: "sold_out" });
  const failure = await shop.buy(cart(goods), { onQueued: (sn) => (queued = sn) }).catch((error) => error);
  assert.deepEqual([failure.code, failure.sn], ["sold_out", queued]);

  link.fault = pollsSay({ status: 3, reason: "duplicate", first_sn: first.sn });
  assert.deepEqual(await shop.buy(cart(goods)), first);
  assert.ok(link.requests.filter(isPoll).every(({ url }) => url.includes("?wait=")));
});

test("a cancel whose reply is lost still reports the cancelled order", async (t) => {
  const goods = await createGoods();
  const shop = clientOn(
    await openLink(
      t,
      inTurn(({ url }) => url.endsWith("/cancel"), [DROP_REPLY]),
    ),
  );
  assert.equal(await shop.myOrder(goods), null);
  const { sn } = await shop.buy(cart(goods));

  const cancelled = await shop.cancel(sn);
  assert.equal(cancelled.state, "cancelled");
  assert.deepEqual((await shop.myOrder(goods)).order, cancelled);
  assert.deepEqual((await shop.listOrders({ limit: 1 })).data, [cancelled]);
});

test("goods are read without logging in", async (t) => {
  const group = "尺码 & size=?";
  const goods = await createGoods({ limit_group: group, limit_per_buyer: 1 });
  const shop = clientOn(await openLink(t), { login: () => assert.fail("logged in") });

  await eventually(async () => (await shop.listGoods({ limit_group: group, cursor: null })).data[0]?.id === goods);
  assert.equal((await shop.goods(goods)).limit_group, group);
});

test("the clock is the server's, however wrong the device's is", async (t) => {
  const [shop, realNow] = [clientOn(await openLink(t)), Date.now];
  t.mock.method(Date, "now", () => realNow() + 3_600_000);

  const before = realNow();
  await shop.syncClock();
  assert.ok(before <= shop.now() && shop.now() <= realNow() + 1);
});
