// As much of WeChat's runtime as the mini-program uses. Logins and payments go to the stand-in for WeChat.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import { memoryStorage } from "./support.js";

const ROOT = new URL("../../clients/", import.meta.url);
const read = (path) => readFileSync(new URL(path, ROOT), "utf8");
const toWeChat = (path, body) =>
  fetch(`${process.env.WECHAT_URL}/phone/${path}`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body,
  });

/** Tests set `link` and `agrees` (to payment sheets and dialogs), and read `visited`. */
export const phone = { link: null, agrees: true, visited: [], storage: memoryStorage() };

globalThis.wx = {
  request({ url, method, header, data, dataType, success, fail }) {
    const { pathname, search } = new URL(url);
    fetch(phone.link.url + pathname + search, { method, headers: header, body: data })
      .then(async (response) => ({
        statusCode: response.status,
        header: Object.fromEntries(response.headers),
        data: await ((dataType ?? "json") === "json" ? response.json() : response.text()),
      }))
      .then(success, () => fail({ errMsg: "request:fail interrupted" }));
  },
  login: async () => ({ code: await (await toWeChat("login", "o-phone")).text() }),
  async requestPayment(sheet) {
    if (!phone.agrees || !(await toWeChat("pay", JSON.stringify(sheet))).ok) throw { errMsg: "requestPayment:fail" };
  },
  showModal: async () => ({ confirm: phone.agrees }),
  navigateTo: ({ url }) => phone.visited.push(url),
  stopPullDownRefresh() {},
  getStorageSync: (key) => phone.storage.getItem(key) ?? "",
  setStorageSync: phone.storage.setItem,
  removeStorageSync: phone.storage.removeItem,
};

/** Every page of app.json by its path, with its definition and its template. */
export const pages = new Map();
for (const path of JSON.parse(read("app.json")).pages) {
  globalThis.Page = (definition) => pages.set(path, { definition, template: read(`${path}.wxml`) });
  await import(new URL(`${path}.js`, ROOT));
}

/** Shows a page until the test ends. `url` is as the first page would give it to `wx.navigateTo`. */
export async function openPage(test, url = "index") {
  const { pathname, searchParams } = new URL(url, `app:///${[...pages.keys()][0]}`);
  const members = Object.entries(pages.get(pathname.slice(1)).definition);
  const page = Object.fromEntries(
    members.map(([name, value]) => [name, typeof value === "function" ? value : structuredClone(value)]),
  );
  page.setData = (changes) => {
    assert.deepEqual(JSON.parse(JSON.stringify(changes)), changes, "setData takes only JSON");
    Object.assign(page.data, changes);
  };
  test.after(() => page.onUnload());
  page.onLoad?.(Object.fromEntries(searchParams));
  await page.onShow();
  return page;
}
