// Every page, in both languages and in the dark; the shop's countdown; and the API reference.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  CONSOLE,
  MARKUP,
  SHOP,
  admin,
  createGoods,
  inspect,
  open,
  openConsole,
  placeOrder,
  press,
  see,
} from "./support.js";

const LOOKS = {
  en: { locale: "en-US" },
  zh: { locale: "zh-CN" },
  dark: { locale: "en-US", colorScheme: "dark" },
};

for (const [look, options] of Object.entries(LOOKS)) {
  test(`every page of the console is accessible and fits (${look})`, async (t) => {
    const goods = await createGoods({ name: `青瓷茶具 ${MARKUP} ${"x".repeat(60)}`, description: MARKUP, sku: MARKUP });
    const sn = await placeOrder(goods, MARKUP);
    await admin("POST", `/orders/${sn}/payments`, { payment_id: `${MARKUP}${sn}`, amount: 1 });
    const page = await openConsole(t, "/live", options);
    await see(page, look === "zh" ? "实时抢购" : "Live sale");

    const lists = ["goods", "orders", "payments", "refunds", "webhooks", "dead-letters", "nowhere"];
    const addresses = Object.fromEntries(lists.map((list) => [list, list]));
    Object.assign(addresses, {
      live: `live?goods=${goods.id}`,
      "one-goods": `goods/${goods.id}`,
      "one-order": `orders/${sn}`,
    });
    for (const [name, address] of Object.entries(addresses)) {
      await page.goto(`${CONSOLE}/#/${address}`);
      await inspect(page, `${look}-${name}`);
    }
  });
}

test("the choice of language outlasts a reload", async (t) => {
  const page = await openConsole(t, "/goods");
  await press(page, "中文");
  await page.getByRole("heading", { name: "商品" }).waitFor();
  await page.reload();
  await press(page, "新建商品");
  await press(page, "创建草稿");
  await see(page, "请填写此项。");
  await inspect(page, "zh-new-goods");
});

test("the shop counts down by the server's clock, and keeps an order through a reload", async (t) => {
  const goods = await createGoods({ starts_at: new Date(Date.now() + 3_600_000).toISOString() });
  const page = await open(t, `${SHOP}/demo/#${goods.id}`, { locale: "zh-CN" });
  await page.clock.setSystemTime(Date.now() + 86_400_000);
  await page.reload();
  await see(page, /距开始 00:5\d:\d\d/);
  assert(await page.getByRole("button", { name: "尚未开始" }).isDisabled());
  await inspect(page, "zh-shop-countdown");

  await admin("PATCH", `/goods/${goods.id}`, { starts_at: new Date(Date.now() + 2000).toISOString() });
  await press(page, "立即抢购");
  await see(page, "抢到了！");
  await page.reload();
  await see(page, "抢到了！");
});

test("the reference shows every route, event and error code", async (t) => {
  const spec = await (await fetch(`${CONSOLE}/openapi.json`)).json();
  const page = await open(t, `${CONSOLE}/reference.html#post-v1-orders`);
  await see(page.locator("#post-v1-orders"), "expected_total");
  await inspect(page, "reference");

  const described = Object.entries({ ...spec.paths, ...spec.webhooks }).flatMap(([path, item]) =>
    Object.keys(item).map(() => path),
  );
  const shown = await page.locator(".operation > summary code").allTextContents();
  assert.deepEqual(shown.sort(), described.sort());
  for (const words of ["order.paid", "sold_out", "idempotency_key_reused"]) await see(page, words);
});
