// The mini-program's pages, against the real shop. Their templates are checked, but not rendered.

import assert from "node:assert/strict";
import { test } from "node:test";

import { openPage, pages, phone } from "./phone.js";
import { DROP_REPLY, admin, createGoods, eventually, inTurn, isCreate, openLink, ordersOf } from "./support.js";

const cardOf = (page, id) => page.data.cards.find(({ sizes }) => sizes.some((size) => size.id === id));
const tapBuy = (page, id) => page.buy({ currentTarget: { dataset: { id: cardOf(page, id).goodsId } } });

async function openSale(t, id, fault) {
  Object.assign(phone, { link: await openLink(t, fault), agrees: true, visited: [] });
  const page = await openPage(t);
  // The list of goods may be a second old.
  await eventually(async () => cardOf(page, id) ?? (await page.onPullDownRefresh()));
  return page;
}

async function openNewOrder(t, fields) {
  const goods = await createGoods(fields);
  await tapBuy(await openSale(t, goods), goods);
  return openPage(t, phone.visited[0]);
}

test("a buyer picks a size, queues through lost replies, and pays", async (t) => {
  const size = (name) => createGoods({ name, price: 19_905, limit_group: "跑鞋", limit_per_buyer: 1 });
  const [small, large] = [await size("跑鞋 41"), await size("跑鞋 42")];
  const sale = await openSale(
    t,
    large,
    inTurn(({ method }) => method === "POST", [DROP_REPLY, undefined, DROP_REPLY]),
  );
  const choose = (id) =>
    sale.choose({ currentTarget: { dataset: { group: cardOf(sale, id).group } }, detail: { value: String(id) } });
  assert.deepEqual(
    cardOf(sale, small).sizes.map(({ name }) => name),
    ["跑鞋 41", "跑鞋 42"],
  );

  choose(large);
  const taps = [tapBuy(sale, large), tapBuy(sale, large)];
  assert.equal(sale.data.queueing, true);
  await Promise.all(taps);
  assert.deepEqual([sale.data.queueing, phone.visited.length], [false, 1]);

  const page = await openPage(t, phone.visited[0]);
  const { sn, title, amount, items } = page.data.order;
  assert.deepEqual([title, amount, items[0].name], ["抢到了，待付款", "¥199.05", "跑鞋 42"]);
  assert.deepEqual(await ordersOf(large), [sn]);

  await page.pay();
  await eventually(() => page.data.order.title === "已付款");
  assert.equal(page.data.notice, "");

  choose(small);
  await tapBuy(sale, small);
  assert.match(sale.data.notice, /已达限购/);
  await sale.openLatestOrder();
  assert.equal(phone.visited[1], phone.visited[0]);
});

test("the countdown follows the server's clock and opens the button", async (t) => {
  const realNow = Date.now;
  const goods = await createGoods({ starts_at: new Date(realNow() + 90 * 60_000).toISOString() });
  let hoursAhead = 24;
  t.mock.method(Date, "now", () => realNow() + hoursAhead * 3_600_000);

  const sale = await openSale(t, goods);
  assert.equal(cardOf(sale, goods).open, false);
  assert.match(cardOf(sale, goods).label, /^01:(2\d|30):\d\d 后开抢$/);

  hoursAhead += 2;
  await eventually(() => cardOf(sale, goods).label === "立即抢购" && cardOf(sale, goods).open);
});

test("a buyer who is too late, or saw an old price, is told why", async (t) => {
  const [gone, dearer] = [await createGoods({ stock: 1 }), await createGoods()];
  const sale = await openSale(t, dearer);

  await admin("PATCH", `/goods/${dearer}`, { price: 200 });
  await tapBuy(sale, dearer);
  assert.match(sale.data.notice, /价格有变/);

  await admin("POST", `/goods/${gone}/stock`, { delta: -1 });
  await tapBuy(sale, gone);
  assert.match(sale.data.notice, /已经抢光/);
  assert.deepEqual([sale.data.queueing, phone.visited], [false, []]);
});

test("going to the background in the queue leads to one order, opened once", async (t) => {
  const goods = await createGoods();
  let hidden = true;
  const sale = await openSale(t, goods, (request) => (hidden && isCreate(request) ? DROP_REPLY : undefined));

  const tap = tapBuy(sale, goods);
  sale.onHide();
  await eventually(() => phone.link.requests.filter(isCreate).length >= 2);
  hidden = false;
  await Promise.all([sale.onShow(), tap]);

  assert.deepEqual(
    phone.visited,
    (await ordersOf(goods)).map((sn) => `../order/index?sn=${sn}`),
  );
  assert.deepEqual([sale.data.queueing, phone.visited.length, phone.storage.items.size], [false, 1, 0]);
});

test("a buyer who backs out of paying can cancel", async (t) => {
  const page = await openNewOrder(t);

  phone.agrees = false;
  await page.pay();
  await page.cancel();
  assert.deepEqual([page.data.notice, page.data.order.unpaid], ["付款未完成", true]);

  phone.agrees = true;
  await page.cancel();
  assert.deepEqual([page.data.order.title, page.data.order.unpaid, page.data.busy], ["已取消", false, false]);
});

test("an order that is left unpaid is shown to close", async (t) => {
  const page = await openNewOrder(t, { pay_within_seconds: 2 });
  await eventually(() => page.data.order.title === "超时未付款，已关闭");
  assert.equal(page.data.order.unpaid, false);
});

test("templates name only handlers and data that their pages have", () => {
  for (const [path, { definition, template }] of pages) {
    const all = (pattern, text = template) => [...text.matchAll(pattern)].map((match) => match[1]);
    const known = [...Object.keys(definition.data), ...all(/wx:for-item="(\w+)"/g), "item"];
    const names = all(/{{(.*?)}}/g).flatMap((expression) => all(/(?<![.\w])([a-z]\w*)/gi, expression));
    const handlers = all(/bind\w+="(\w+)"/g);

    assert.ok(names.length && handlers.length, path);
    for (const name of names) assert.ok(known.includes(name), `${path} has no data ${name}`);
    for (const name of handlers) assert.equal(typeof definition[name], "function", `${path} has no handler ${name}`);
  }
});
