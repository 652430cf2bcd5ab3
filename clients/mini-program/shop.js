// The one client that all pages share.

import { createClient, inWeChat } from "../js/flashsale.js";

/** The shop's buyer port. On a phone, this must be an HTTPS domain that is registered for the mini-program. */
const BASE_URL = "http://127.0.0.1:8080";

const wechat = inWeChat(wx);

export const shop = createClient({
  ...wechat,
  baseUrl: BASE_URL,
  // Until WeChat login is configured, `flashsale dev` lets a demo buyer in. No other command has that route.
  login: (post) =>
    wechat.login(post).catch((error) => {
      if (error.code !== "not_configured") throw error;
      return post("/demo/token", { buyer: "mini-program" }).catch(() => Promise.reject(error));
    }),
});
