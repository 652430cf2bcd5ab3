// The Markdown that the API's descriptions use: paragraphs, headings, lists, tables and `code`.

import { h } from "../lib/dom.js";

/** @param {string} title */
export const anchor = (title) => (title.toLowerCase().match(/[a-z\d]+/g) ?? []).join("-");

/** @param {string} [markdown] */
export function prose(markdown) {
  if (!markdown) return null;
  const blocks = markdown
    .replace(/^#+ .*$/gm, "\n$&\n")
    .trim()
    .split(/\n\s*\n/);
  return h("div", { class: "prose" }, blocks.map(block));
}

/** @param {string} text */
function block(text) {
  const title = text.match(/^#+ (.*)/)?.[1];
  if (title) return h("h2", { id: anchor(title) }, title);
  if (text.startsWith("|")) return table(text);
  if (!/^[-*] /.test(text)) return h("p", {}, inline(text));
  return h(
    "ul",
    {},
    text
      .split(/^[-*] /m)
      .slice(1)
      .map((item) => h("li", {}, inline(item))),
  );
}

/** @param {string} text */
function table(text) {
  const [head, , ...rows] = text.split("\n").map((line) => line.split("|").slice(1, -1));
  /** @type {(tag: 'th' | 'td', cells: string[]) => HTMLElement} */
  const row = (tag, cells) =>
    h(
      "tr",
      {},
      cells.map((cell) => h(tag, {}, inline(cell.trim()))),
    );
  return h(
    "table",
    {},
    h("thead", {}, row("th", head)),
    h(
      "tbody",
      {},
      rows.map((cells) => row("td", cells)),
    ),
  );
}

/** @param {string} text */
const inline = (text) => text.split("`").map((piece, index) => (index % 2 ? h("code", {}, piece) : piece));
