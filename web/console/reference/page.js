// The API reference: `/openapi.json` as a page. It needs no token, and is in the document's language, English.

import { element, h } from "../lib/dom.js";
import { loading } from "../ui/loading.js";
import { brand } from "../ui/parts.js";
import { operationEntry } from "./operation.js";
import { prose } from "./prose.js";
import { resolved } from "./schema.js";

/** @import { Operation } from './operation.js' */
/** @typedef {{ title: string, description?: string, operations: Operation[] }} Chapter */

const METHODS = ["get", "post", "put", "patch", "delete"];

async function load() {
  const response = await fetch("openapi.json");
  if (!response.ok) throw new Error(`openapi.json answered ${response.status}.`);
  return resolved(await response.json());
}

/** @param {any} spec */
function render(spec) {
  const chapters = [...routeChapters(spec), { title: "Events", operations: operationsOf(spec.webhooks) }];
  const main = h(
    "main",
    { class: "stack" },
    h("h1", {}, "API reference"),
    prose(spec.info.description),
    chapters.map(chapter),
  );
  const contents = [...main.querySelectorAll("h2")].map(({ id, textContent }) =>
    h("a", { href: `#${id}` }, textContent),
  );
  const tools = [
    ["./", "Console"],
    ["openapi.json", "openapi.json"],
  ].map(([href, label]) => h("a", { href, class: "button quiet" }, label));
  const sidebar = [brand(), h("nav", { "aria-label": "Contents" }, contents), h("div", { class: "tools" }, tools)];
  requestAnimationFrame(revealTarget);
  return h("div", { class: "shell reference", lang: "en" }, h("header", { class: "sidebar" }, sidebar), main);
}

/**
 * A chapter for each tag, in the order in which the document declares them.
 * @param {any} spec
 * @returns {Chapter[]}
 */
function routeChapters({ paths, tags = [] }) {
  const operations = operationsOf(paths);
  const tagOf = (/** @type {Operation} */ operation) => operation.tags?.[0] ?? "Other";
  const descriptions = new Map(tags.map((/** @type {any} */ tag) => [tag.name, tag.description]));
  return [...new Set([...descriptions.keys(), ...operations.map(tagOf)])].map((title) => ({
    title,
    description: descriptions.get(title),
    operations: operations.filter((operation) => tagOf(operation) === title),
  }));
}

/**
 * @param {Record<string, any>} [items] Paths or webhooks.
 * @returns {Operation[]}
 */
function operationsOf(items = {}) {
  return Object.entries(items).flatMap(([path, item]) =>
    METHODS.filter((method) => item[method]).map((method) => ({ ...item[method], method, path })),
  );
}

/** @param {Chapter} chapter */
function chapter({ title, description, operations }) {
  const entries = operations.length > 0 && h("div", { class: "card" }, operations.map(operationEntry));
  return h("section", { class: "stack" }, prose(`## ${title}\n\n${description ?? ""}`), entries);
}

/** The browser looked for the address's anchor before the page had been drawn. */
function revealTarget() {
  const target = document.getElementById(location.hash.slice(1));
  if (target instanceof HTMLDetailsElement) target.open = true;
  target?.scrollIntoView();
}

element("#app").replaceChildren(loading(load, render).node);
