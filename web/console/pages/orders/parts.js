// What the lists of orders, payments and refunds share.

import { t } from "../../lib/i18n.js";
import {
  choiceFilter,
  dayFilters,
  dayRange,
  emptyList,
  exportButton,
  filterBar,
  searchFilter,
} from "../../ui/filters.js";
import { card, link, mono, page } from "../../ui/parts.js";
import { pagedTable, pagesOf } from "../../ui/table.js";

/** @import { States } from '../../lib/words.js' */
/** @import { Column } from '../../ui/table.js' */

/** @type {Column<{ sn: string }>} */
export const ORDER_COLUMN = { title: t("Order"), kind: "lead", cell: ({ sn }) => link(`#/orders/${sn}`, mono(sn)) };

/**
 * The order number in pasted text, which may have spaces or full-width digits.
 * @param {string | null} text
 */
export function asOrderNumber(text) {
  return text
    ?.normalize("NFKC")
    .replace(/[\s#]/g, "")
    .match(/^\d{19}$/)?.[0];
}

/**
 * A page for finance: a list by order, state and day, with its export.
 * @template {{ sn: string }} Row
 * @param {URLSearchParams} query
 * @param {object} ledger
 * @param {'payments' | 'refunds'} ledger.list
 * @param {string} ledger.title
 * @param {States} ledger.states
 * @param {(reload: () => unknown) => Column<Row>[]} ledger.columns
 * @param {[title: string, advice: string]} ledger.empty
 */
export function ledgerPage(query, { list, title, states, columns, empty }) {
  const filters = () => ({
    sn: asOrderNumber(query.get("sn")) ?? query.get("sn"),
    state: query.get("state"),
    ...dayRange(query),
  });
  const rows = pagedTable({
    load: pagesOf(`/${list}`, filters),
    columns: (reload) => [ORDER_COLUMN, ...columns(reload)],
    empty: () => emptyList(query, ...empty),
  });
  const bar = filterBar(query, rows.reload, [
    searchFilter("sn", t("Order number")),
    choiceFilter("state", t("All states"), states),
    ...dayFilters(),
  ]);
  return page({ title, actions: exportButton(list, filters) }, card({}, bar, rows.node));
}
