// The console when things are mistyped, refused or lost on the way.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";

import {
  CONSOLE,
  MARKUP,
  TOKEN,
  admin,
  createGoods,
  eventually,
  follow,
  inspect,
  open,
  openConsole,
  placeOrder,
  press,
  see,
  startReceiver,
  submit,
} from "./support.js";

/** What a screen reader says of a field that is marked as wrong. */
async function mistakeAt(page, label) {
  const field = page.getByLabel(label, { exact: true }).and(page.locator("[aria-invalid]"));
  const [message] = (await field.getAttribute("aria-describedby")).split(" ");
  return page.locator(`#${message}`).textContent();
}

test("only the admin token signs in, and signing out forgets it", async (t) => {
  const page = await open(t, `${CONSOLE}/#/refunds`);
  for (const token of ["错误的令牌", process.env.FLASHSALE_SERVICE_TOKEN]) {
    await page.getByLabel("Admin token").fill(token);
    await page.keyboard.press("Enter");
    assert.equal(await mistakeAt(page, "Admin token"), "That is not the admin token.");
  }
  await inspect(page, "sign-in");
  await page.getByLabel("Admin token").fill(` ${TOKEN} `);
  await page.keyboard.press("Enter");
  await page.getByRole("heading", { name: "Refunds" }).waitFor();
  await press(page, "Sign out");
  await see(page, "Sign in to the console");
  assert.equal(await page.evaluate("sessionStorage.length"), 0);
});

test("a token in the address leaves it, and a wrong one leads to the sign-in page", async (t) => {
  const page = await open(t, `${CONSOLE}/#token=wrong`);
  await see(page, "The token was refused");
  await page.goto(`${CONSOLE}/#token=${TOKEN}`);
  await page.getByRole("heading", { name: "Live sale" }).waitFor();
  assert.equal(page.url(), `${CONSOLE}/#/live`);
});

test("mistakes are explained beside their fields, and times are the operator's", async (t) => {
  const page = await openConsole(t, "/goods");
  await press(page, "New goods");
  await page.getByLabel("Units").fill("5");
  await press(page, "Add a warehouse");
  await submit(page, "Create draft", { "Price (yuan)": "12,50", Warehouse: "main", Units: "1.5" });
  assert.equal(await mistakeAt(page, "Name"), "Fill this in.");
  assert.match(await mistakeAt(page, "Price (yuan)"), /^Use a point for decimals/);
  assert.equal(await mistakeAt(page, "Warehouse"), "This warehouse is listed twice.");
  assert.match(await mistakeAt(page, "Units"), /^Enter a whole number/);
  await inspect(page, "new-goods");

  const fixes = { Name: "Lamp", "Price (yuan)": "１９。９元", Warehouse: "上海", Units: "1,000" };
  await submit(page, "Create draft", { ...fixes, Starts: "2099-11-11T00:00", Ends: "2099-11-10T23:00" });
  assert.equal(await mistakeAt(page, "Ends"), "The end must be after the start.");
  await submit(page, "Create draft", { Ends: "" });
  await page.getByRole("heading", { name: "Lamp" }).waitFor();
  const { price, starts_at, ends_at, warehouses } = await admin("GET", `/goods/${page.url().split("/").at(-1)}`);
  assert.deepEqual([price, starts_at, ends_at], [1990, "2099-11-10T16:00:00.000Z", null]);
  assert.deepEqual([warehouses.main.available, warehouses.上海.available], [5, 1000]);
});

test("an edit leaves alone what a colleague changed meanwhile", async (t) => {
  const { id } = await createGoods({ starts_at: "2020-01-01T00:00:00.250Z" });
  const page = await openConsole(t, `/goods/${id}`);
  await press(page, "Edit");
  await admin("PATCH", `/goods/${id}`, { price: 5000 });
  await submit(page, "Save", { Name: "Steel kettle", "Limit per buyer": "" });
  await page.getByRole("heading", { name: "Steel kettle" }).waitFor();
  const { price, starts_at, limit_per_buyer } = await admin("GET", `/goods/${id}`);
  assert.deepEqual([price, starts_at, limit_per_buyer], [5000, "2020-01-01T00:00:00.250Z", null]);
});

test("a wrongly priced sale is paused, its orders cancelled and its stock adjusted", async (t) => {
  const goods = await createGoods({ stock: { north: 6, south: 4 } });
  const [first] = await Promise.all(["ann", "bob", "cy"].map((buyer) => placeOrder(goods, buyer)));
  const page = await openConsole(t, `/orders/${first}`);
  await press(page, "Cancel order");
  await page.keyboard.press("Escape");
  assert.equal((await admin("GET", `/orders/${first}`)).state, "unpaid");
  await press(page, "Cancel order");
  await submit(page, "Cancel order", { Reason: "Asked by phone" });
  await see(page, "Asked by phone");

  await follow(page, goods.name);
  await press(page, "Pause");
  await see(page, /^Paused$/);
  await press(page, "Cancel unpaid orders");
  // `dev` has no WeChat to be out of reach, so the first answer is a stand-in.
  await page.route("**/cancel-unpaid", (route) => route.fulfill({ json: { cancelled: 0, left: 2 } }), { times: 1 });
  await submit(page, "Cancel unpaid orders");
  await see(page, "Orders still unpaid: 2");
  await submit(page, "Cancel unpaid orders");
  await see(page, "Orders cancelled: 2");

  await press(page, "Adjust stock");
  await page.getByLabel("Change").selectOption("Remove units");
  await submit(page, "Adjust stock", { Units: "5", Warehouse: "south", Reason: `Damp ${MARKUP}` });
  await see(page, "Only available units can be removed.");
  await inspect(page, "adjust-stock");
  await submit(page, "Adjust stock", { Units: "3" });
  await see(page.getByRole("region", { name: "Stock adjustments" }), "Damp");
  await inspect(page, "goods-detail");
  const { paused, stock, warehouses } = await admin("GET", `/goods/${goods.id}`);
  assert.deepEqual([paused, stock, warehouses.south.available], [true, { available: 7, locked: 0, sold: 0 }, 1]);
});

test("a refund whose answer was lost is made once", async (t) => {
  const sn = await placeOrder(await createGoods(), "ann");
  await admin("POST", `/orders/${sn}/payments`, { payment_id: `pay-${sn}`, amount: 9900 });
  const page = await openConsole(t, `/orders/${sn}`);
  await page.route("**/refunds", (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await press(page, "Refund");
  await submit(page, "Refund", { "Amount (yuan)": "10" });
  await see(page, "flashsale did not answer");
  await submit(page, "Refund");
  await see(page, "A refund of ¥10.00 is due.");
  assert.equal((await admin("GET", `/orders/${sn}`)).amount_refunded, 1000);
});

test("orders are found by number, paged and exported in full", async (t) => {
  const goods = await createGoods({ stock: 60 });
  const numbers = await Promise.all(Array.from({ length: 60 }, (_, index) => placeOrder(goods, `buyer-${index}`)));
  const today = new Date().toLocaleDateString("sv", { timeZone: "Asia/Shanghai" });
  const page = await openConsole(t, `/orders?goods_id=${goods.id}&to=${today}`);
  const rowsAre = (count) =>
    eventually(`${count} rows show`, async () => (await page.locator("tbody tr").count()) === count);
  await rowsAre(50);
  const [download] = await Promise.all([page.waitForEvent("download"), press(page, "Export CSV")]);
  const csv = await readFile(await download.path(), "utf8");
  assert.deepEqual(
    numbers.filter((sn) => !csv.includes(sn)),
    [],
  );
  assert.equal(csv.trim().split("\r\n").length, 61);
  await press(page, "Show more");
  await rowsAre(60);

  await page.keyboard.press("/");
  await page.keyboard.type(` ${numbers[7]}\n`);
  await rowsAre(1);
  await see(page, "buyer-7");
  await page.getByRole("searchbox").fill("nobody");
  await page.keyboard.press("Enter");
  await see(page, "Nothing matches");
});

test("dead letters are discarded one by one, or resent all at once", async (t) => {
  const receiver = await startReceiver(t, 503);
  const { id } = await admin("POST", "/webhooks", { url: receiver.url, events: ["order.refunded"] });
  t.after(() => admin("DELETE", `/webhooks/${id}`));
  for (let sent = 0; sent < 3; sent++) await admin("POST", `/webhooks/${id}/test`);
  await eventually(
    "they are dead",
    async () => (await admin("GET", `/dead-letters?webhook_id=${id}`)).data.length === 3,
  );
  receiver.status = 200;

  const page = await openConsole(t, `/dead-letters?webhook_id=${id}`);
  await press(page.getByRole("row").last(), "Discard");
  await submit(page, "Discard");
  await see(page, "The dead letter is discarded.");
  await press(page, "Resend all");
  await submit(page, "Resend all");
  await see(page, "Queued to be sent again: 2");
  await eventually("the other two arrive", () => receiver.events.length === 2);
});

test("a lost connection is said so, and the console recovers", async (t) => {
  const page = await openConsole(t, "/live");
  await page.context().setOffline(true);
  await see(page, "The connection to flashsale is lost");
  await follow(page, "Payments");
  await see(page, "flashsale did not answer");
  await inspect(page, "offline");
  await page.context().setOffline(false);
  await press(page, "Try again");
  await page.getByRole("alert").filter({ hasText: /./ }).first().waitFor({ state: "detached" });
});
