// A browser on a running `flashsale dev`, whose settings are in the environment, and the checks that every page passes.
// With SCREENSHOTS=FOLDER, each inspected page is also saved there, at each size.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

import axe from "axe-core";
import { chromium } from "playwright-core";

const { FLASHSALE_LISTEN, FLASHSALE_ADMIN_LISTEN, FLASHSALE_ADMIN_TOKEN, CHROMIUM, SCREENSHOTS } = process.env;
assert(FLASHSALE_ADMIN_TOKEN, "run these through tests/browser.rs, or source the env file of `flashsale dev` first");

export const SHOP = `http://${FLASHSALE_LISTEN}`;
export const CONSOLE = `http://${FLASHSALE_ADMIN_LISTEN}`;
export const TOKEN = FLASHSALE_ADMIN_TOKEN;
/** Text that would add an element to any page that took it for markup. */
export const MARKUP = "<img data-injected src=x>";

const PATIENCE_MS = Number(process.env.PATIENCE_MS ?? 60_000);
const SIZES = {
  narrow: { width: 375, height: 740 },
  medium: { width: 970, height: 740 },
  wide: { width: 1360, height: 860 },
};

const browser = await chromium.launch({
  executablePath: CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
  args: [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ],
});
after(() => browser.close());

/** A tab of its own. The test fails if a script throws, the page breaks its CSP or it asks another host for anything. */
export async function open(t, url, options) {
  const defaults = { viewport: SIZES.wide, locale: "en-US", timezoneId: "Asia/Shanghai", reducedMotion: "reduce" };
  const page = await browser.newPage({ ...defaults, ...options });
  page.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => /Content.Security.Policy/.test(message.text()) && faults.push(message.text()));
  page.on(
    "request",
    (request) => [SHOP, CONSOLE].includes(new URL(request.url()).origin) || faults.push(request.url()),
  );
  t.after(async () => {
    await page.close();
    assert.deepEqual(faults, []);
  });
  const response = await page.goto(url);
  assert.match(
    response.headers()["content-security-policy"],
    /^default-src 'none'; script-src 'self'; style-src 'self';/,
  );
  return page;
}

/** The console, signed in, at one of its addresses. */
export async function openConsole(t, address, options) {
  const page = await open(t, `${CONSOLE}/#token=${TOKEN}`, options);
  await page.getByRole("navigation").waitFor();
  await page.goto(`${CONSOLE}/#${address}`);
  return page;
}

/** From a phone to a desk: nothing serious for axe, nothing off the side, and no markup from data. */
export async function inspect(page, name) {
  await page.locator(".placeholder").first().waitFor({ state: "detached" });
  assert.equal(await page.locator("[data-injected]").count(), 0, `${name} took text for markup`);
  if (!(await page.evaluate("'axe' in window"))) await page.evaluate(axe.source);
  for (const [size, viewport] of Object.entries(SIZES)) {
    await page.setViewportSize(viewport);
    if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${name}-${size}.png`), fullPage: true });
    const { violations } = await page.evaluate("axe.run({ preload: false, resultTypes: ['violations'] })");
    const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    const found = serious.flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`));
    assert.deepEqual(found, [], `${name}, ${size}`);
    const width = await page.evaluate("document.documentElement.scrollWidth");
    assert(width <= viewport.width, `${name}, ${size}, is ${width} pixels wide`);
  }
}

export const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
export const follow = (within, name) => within.getByRole("link", { name }).first().click();
export const see = (within, words) => within.getByText(words).filter({ visible: true }).first().waitFor();

/** Types into the open dialog's fields, by label, and presses its button. */
export async function submit(page, button, values = {}) {
  const dialog = page.getByRole("dialog");
  for (const [label, value] of Object.entries(values))
    await dialog.getByLabel(label, { exact: true }).last().fill(value);
  await press(dialog, button);
}

export async function eventually(what, check) {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await check())) {
    assert(Date.now() < deadline, `gave up waiting until ${what}`);
    await sleep(100);
  }
}

async function request(url, token, method, body) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
  const answer = await response.text();
  assert(response.ok, `${method} ${url}: ${answer}`);
  return answer && JSON.parse(answer);
}

export const admin = (method, path, body) => request(`${CONSOLE}/admin/v1${path}`, TOKEN, method, body);

export const createGoods = (fields) =>
  admin("POST", "/goods", { name: "Kettle", price: 9900, stock: 10, approved: true, ...fields });

/** The number of a stored order. */
export async function placeOrder(goods, buyer) {
  const { token } = await request(`${SHOP}/demo/token`, "", "POST", { buyer });
  const { sn } = await request(`${SHOP}/v1/orders`, token, "POST", { items: [{ goods_id: goods.id }] });
  await eventually("it is stored", async () => (await request(`${SHOP}/v1/orders/${sn}?wait=5`, token)).status === 2);
  return sn;
}

/** A webhook receiver that answers with its `status`, and keeps the events that it accepted. */
export async function startReceiver(t, status) {
  const receiver = { status, events: [] };
  const server = createServer(async (incoming, reply) => {
    const event = JSON.parse(await text(incoming));
    if (receiver.status < 300) receiver.events.push(event);
    reply.writeHead(receiver.status).end(`out of order ${MARKUP}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close().closeAllConnections());
  return Object.assign(receiver, { url: `http://127.0.0.1:${server.address().port}/events` });
}
