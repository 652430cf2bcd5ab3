// All goods, drafts included.

import { money, saleWindow } from "../../lib/format.js";
import { t } from "../../lib/i18n.js";
import { choiceFilter, emptyList, filterBar, searchFilter } from "../../ui/filters.js";
import { button, card, link, note, page } from "../../ui/parts.js";
import { pagedTable, pagesOf } from "../../ui/table.js";
import { approveButton, pauseButton } from "./actions.js";
import { createGoods } from "./editor.js";
import { STOCK_COLUMNS, goodsBadge } from "./parts.js";

/** @import { Goods, Visit } from '../../lib/types.js' */
/** @import { Column } from '../../ui/table.js' */

/** @param {Visit} visit */
export function goodsListPage({ query }) {
  const list = pagedTable({
    load: pagesOf("/goods", () => ({ q: query.get("q"), approved: query.get("approved") })),
    columns,
    empty: () => emptyList(query, t("No goods yet"), t("Create and approve goods to start a sale.")),
  });
  const filters = filterBar(query, list.reload, [
    searchFilter("q", t("Search goods")),
    choiceFilter("approved", t("All goods"), { true: [t("Approved"), "good"], false: [t("Draft"), "plain"] }),
  ]);
  return page(
    { title: t("Goods"), actions: button(t("New goods"), createGoods, "primary") },
    card({}, filters, list.node),
  );
}

/**
 * @param {() => unknown} reload
 * @returns {Column<Goods>[]}
 */
function columns(reload) {
  return [
    {
      title: t("Name"),
      kind: "lead",
      cell: ({ id, name, sku }) => [link(`#/goods/${id}`, name), note(sku ? `#${id} · ${sku}` : `#${id}`)],
    },
    { title: t("State"), cell: goodsBadge },
    { title: t("Price"), kind: "number", cell: ({ price }) => money(price) },
    ...STOCK_COLUMNS,
    { title: t("Sale time"), kind: "text", cell: saleWindow },
    {
      title: t("Actions"),
      kind: "actions",
      cell: (goods) => (goods.approved ? pauseButton : approveButton)(goods, reload),
    },
  ];
}
