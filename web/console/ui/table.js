// Tables, which become stacks of labelled cells on a phone, and lists that come from the API a page at a time.

import { get } from "../lib/api.js";
import { h } from "../lib/dom.js";
import { t } from "../lib/i18n.js";
import { loading, refill } from "./loading.js";
import { button } from "./parts.js";

/** @import { Query } from '../lib/api.js' */
/** @import { Content } from '../lib/dom.js' */
/** @import { List } from '../lib/types.js' */
/** @import { Reload } from './loading.js' */

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Content} cell
 * @property {'lead' | 'text' | 'number' | 'actions'} [kind] Only `lead` and `text` cells wrap.
 */

/**
 * @template Row
 * @param {Column<Row>[]} columns
 * @param {Row[]} rows
 */
export function table(columns, rows) {
  const titles = columns.map(({ title, kind }) => h("th", { scope: "col", class: kind }, h("span", {}, title)));
  /** @param {Row} row */
  const cells = (row) =>
    columns.map(({ title, kind, cell }) => h("td", { class: kind, "data-title": title }, cell(row)));
  return h(
    "table",
    { class: "table" },
    h("thead", {}, h("tr", {}, titles)),
    h(
      "tbody",
      {},
      rows.map((row) => h("tr", {}, cells(row))),
    ),
  );
}

/**
 * @template Row
 * @param {object} list
 * @param {(cursor?: string) => Promise<List<Row>>} list.load
 * @param {(reload: Reload) => Column<Row>[]} list.columns
 * @param {() => Content} list.empty
 */
export function pagedTable({ load, columns, empty }) {
  return loading(load, (first, reload) => {
    if (!first.data.length) return empty();
    const node = h("div", { class: "loaded", tabindex: -1 });
    /** @param {List<Row>} shown */
    function show({ data, next_cursor }) {
      const more = async () => {
        const next = await load(next_cursor ?? undefined);
        show({ ...next, data: [...data, ...next.data] });
      };
      refill(node, [
        table(columns(reload), data),
        next_cursor && h("div", { class: "more" }, button(t("Show more"), more)),
      ]);
    }
    show(first);
    return node;
  });
}

/**
 * The `load` of a `pagedTable` for one of the API's lists.
 * @param {string} path
 * @param {() => Query} [filters]
 * @returns {(cursor?: string) => Promise<List<any>>}
 */
export function pagesOf(path, filters) {
  return (cursor) => get(path, { ...filters?.(), cursor });
}
