// One sale from start to end, by an operator in the console and a buyer in the demo shop.

import assert from "node:assert/strict";
import { test } from "node:test";

import {
  MARKUP,
  SHOP,
  admin,
  eventually,
  follow,
  inspect,
  open,
  openConsole,
  press,
  see,
  startReceiver,
  submit,
} from "./support.js";

const NAME = `Tea set ${MARKUP}`;
const BUYER = `ann${MARKUP}`;

test("a sale runs from the browser", async (t) => {
  const desk = await openConsole(t, "/goods");
  const phone = await open(t, `${SHOP}/`);
  let goodsId, sn;

  await t.test("the operator creates and approves goods", async () => {
    await press(desk, "New goods");
    await submit(desk, "Create draft", { Name: NAME, "Price (yuan)": "¥1,299.00", Units: "２００" });
    await see(desk, "Buyers cannot see these goods");
    goodsId = desk.url().split("/").at(-1);
    assert.equal((await fetch(`${SHOP}/v1/goods/${goodsId}`)).status, 404);

    await press(desk, "Approve");
    await inspect(desk, "approve");
    await submit(desk, "Approve");
    await see(desk, /^On sale$/);
    const { name, price, stock } = await admin("GET", `/goods/${goodsId}`);
    assert.deepEqual([name, price, stock.available], [NAME, 129_900, 200]);
  });

  await t.test("a buyer buys, cancels, buys again and pays", async () => {
    await phone.getByLabel("Shopping as").fill(BUYER);
    await Promise.all([phone.waitForEvent("load"), press(phone, "Switch")]);
    await see(phone, NAME);
    await inspect(phone, "shop-shelf");
    await follow(phone, NAME);
    await press(phone, "Buy now");
    await see(phone, "You got it!");
    await inspect(phone, "shop-unpaid");
    await press(phone, "Cancel order");
    await see(phone, "Order cancelled");

    await press(phone, "Buy now");
    await press(phone, "Pay (pretend)");
    await see(phone, "Paid. Thank you!");
    sn = await phone.locator("#order-sn").textContent();
    await press(phone, "Buy now");
    await see(phone, "You have reached the limit");
    const order = await admin("GET", `/orders/${sn}`);
    assert.deepEqual([order.buyer, order.state], [BUYER, "paid"]);
  });

  await t.test("the console shows a crowd selling the goods out", async () => {
    await follow(desk, "Live sale");
    await desk.getByLabel("Goods to watch").waitFor();
    await press(phone, "Send a crowd of 3,000 buyers");
    await desk.getByRole("heading", { name: NAME }).waitFor();
    await see(desk, /^Sold out$/);
    await see(phone, "Sold out");
    for (const chart of ["Accepted", "Refused", "Stored"])
      await see(desk.getByRole("region", { name: chart }), /Peak [1-9]/);
    await see(desk.getByRole("region", { name: "Consumers" }), "#11");

    await Promise.all([desk.waitForResponse("**/audit"), press(desk, "Check now")]);
    await see(desk, "The books balance");
    await inspect(desk, "live");
    await inspect(phone, "shop-sold-out");
  });

  await t.test("the operator finds the order, refunds it and confirms the refund", async () => {
    await follow(desk, "Orders");
    await desk.getByRole("searchbox").fill(BUYER);
    await desk.keyboard.press("Enter");
    await eventually("only the buyer's orders show", async () => (await desk.locator("tbody tr").count()) === 2);
    await inspect(desk, "orders-of-buyer");
    await follow(desk, sn);
    await press(desk, "Refund");
    await inspect(desk, "refund");
    await submit(desk, "Refund", { Reason: `Chipped ${MARKUP}` });
    await see(desk, /^Refunding$/);
    await inspect(desk, "order");

    await press(desk, "Confirm");
    await submit(desk, "Confirm refund", { "The provider’s refund ID": "bank-1" });
    await see(desk.getByRole("region", { name: "History" }), "Refund completed");
    await see(desk.locator(".page-head"), /^Refunded$/);
    await see(phone, /^Refunded$/);
    assert.equal((await admin("GET", `/orders/${sn}`)).amount_refunded, 129_900);
  });

  await t.test("the operator adds a webhook, reads why it fails and resends its dead letter", async () => {
    const receiver = await startReceiver(t, 500);
    await follow(desk, "Webhooks");
    await press(desk, "Add webhook");
    await desk.getByLabel("refund.completed").check();
    await inspect(desk, "add-webhook");
    await submit(desk, "Add webhook", { Address: receiver.url });
    await see(desk, /^whsec_/);
    await press(desk, "Close");
    await press(desk, "Send a test");
    await desk.getByRole("link", { name: "Dead letters 1" }).waitFor();
    await press(desk, "Refresh");
    await see(desk, "Failing");
    await inspect(desk, "webhooks");

    await follow(desk, "Dead letters");
    await see(desk.getByRole("table"), "500");
    await inspect(desk, "dead-letters");
    await press(desk, "View");
    await see(desk.getByRole("dialog"), "webhook.test");
    await inspect(desk, "dead-letter");
    await press(desk, "Close");
    receiver.status = 204;
    await press(desk, "Resend");
    await see(desk, "No dead letters");
    await eventually("the event arrives", () => receiver.events.some(({ type }) => type === "webhook.test"));

    await follow(desk, "Webhooks");
    await press(desk, "Delete");
    await submit(desk, "Delete");
    await see(desk, "No webhooks yet");
  });
});
