// The frame around every page: navigation, the warning when a server is down, and the router.
// An address is `#/SECTION`, or `#/SECTION/ID`, with the page's filters as its query.

import { fill, h } from "./lib/dom.js";
import { count } from "./lib/format.js";
import { t } from "./lib/i18n.js";
import { watch } from "./lib/monitor.js";
import { signOut } from "./lib/session.js";
import { deadLettersPage } from "./pages/deliveries/dead-letters.js";
import { webhooksPage } from "./pages/deliveries/webhooks.js";
import { goodsPage } from "./pages/goods/detail.js";
import { goodsListPage } from "./pages/goods/list.js";
import { livePage } from "./pages/live/page.js";
import { orderPage } from "./pages/orders/detail.js";
import { ordersPage } from "./pages/orders/list.js";
import { paymentsPage } from "./pages/orders/payments.js";
import { refundsPage } from "./pages/orders/refunds.js";
import { icon } from "./ui/icons.js";
import { brand, button, emptyState, languageSwitch, link, notice, page } from "./ui/parts.js";

/** @import { Page, Status } from './lib/types.js' */

/**
 * @typedef {object} Section
 * @property {Parameters<typeof icon>[0]} path
 * @property {string} title
 * @property {Page} list
 * @property {Page} [detail]
 * @property {(status: Status) => number | null} [waiting] How many things there need an operator.
 */

/** @type {Section[]} */
const SECTIONS = [
  { path: "live", title: t("Live sale"), list: livePage },
  { path: "goods", title: t("Goods"), list: goodsListPage, detail: goodsPage },
  { path: "orders", title: t("Orders"), list: ordersPage, detail: orderPage },
  { path: "payments", title: t("Payments"), list: paymentsPage },
  { path: "refunds", title: t("Refunds"), list: refundsPage, waiting: (status) => status.refunds_due },
  { path: "webhooks", title: t("Webhooks"), list: webhooksPage },
  { path: "dead-letters", title: t("Dead letters"), list: deadLettersPage, waiting: (status) => status.dead_letters },
];

const SERVER_NAMES = /** @type {const} */ ([
  ["mysql", "MySQL"],
  ["redis", "Redis"],
  ["kafka", "Kafka"],
]);

export function shell() {
  const nav = h("nav", { "aria-label": t("Sections") }, SECTIONS.map(navLink));
  const outlet = h("div");
  let visit = new AbortController();

  function show() {
    visit.abort();
    visit = new AbortController();
    const { section, id, query } = currentAddress();
    const render = (id ? section?.detail : section?.list) ?? missingPage;
    fill(outlet, render({ id, query, signal: visit.signal }));
    SECTIONS.forEach((each, index) => (nav.children[index].ariaCurrent = each === section ? "page" : null));
    document.title = `${section?.title ?? t("No such page")} · flashsale`;
  }

  const main = h("main", { tabindex: -1 }, outageWarning(), outlet);
  addEventListener("hashchange", () => {
    document.querySelector("dialog")?.close();
    show();
    main.focus({ preventScroll: true });
    scrollTo(0, 0);
  });
  addEventListener("keydown", focusSearchOnSlash);
  show();
  return h("div", { class: "shell" }, h("header", { class: "sidebar" }, brand(), nav, tools()), main);
}

function currentAddress() {
  const [, path, id = "", search] = location.hash.match(/^#\/([^/?]*)(?:\/([^?]*))?(?:\?(.*))?$/) ?? [];
  const section = SECTIONS.find((each) => each.path === (path || "live"));
  return { section: /^\d*$/.test(id) ? section : undefined, id, query: new URLSearchParams(search) };
}

/** @param {Section} section */
function navLink({ path, title, waiting }) {
  const tally = h("span", { class: "tally" });
  watch(({ status }) => {
    const number = waiting?.(status);
    tally.textContent = number ? count(number) : "";
  });
  return h("a", { href: `#/${path}` }, icon(path), title, tally);
}

function tools() {
  return h(
    "div",
    { class: "tools" },
    h("a", { href: "reference.html", class: "button quiet" }, t("API reference")),
    languageSwitch(),
    button(t("Sign out"), () => signOut(), "quiet"),
  );
}

function outageWarning() {
  const node = h("div", { class: "outage", role: "alert" });
  watch(({ status, reachable }) => {
    const down = SERVER_NAMES.filter(([server]) => !status.servers[server]).map(([, name]) => name);
    let text = down.length
      ? t("Not reachable: {servers}. Some figures are missing.", { servers: down.join(", ") })
      : "";
    if (!reachable) text = t("The connection to flashsale is lost. What you see may be out of date.");
    if (node.textContent !== text) fill(node, text && notice("bad", text));
  });
  return node;
}

/** @param {KeyboardEvent} event */
function focusSearchOnSlash(event) {
  const search = document.querySelector("input[type=search]");
  const typing = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
  if (event.key !== "/" || typing || !(search instanceof HTMLElement)) return;
  event.preventDefault();
  search.focus();
}

function missingPage() {
  return page(
    { title: t("No such page") },
    emptyState(t("Nothing is at this address."), link("#/live", t("Live sale"))),
  );
}
