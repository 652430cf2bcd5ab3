// Live sale: the units of one goods, and the traffic, queue and books of the whole deployment.

import { fill, h } from "../../lib/dom.js";
import { t } from "../../lib/i18n.js";
import { watch } from "../../lib/monitor.js";
import { badge, page, split } from "../../ui/parts.js";
import { auditCard } from "./audit.js";
import { rateChart } from "./chart.js";
import { consumersCard, queueCard } from "./queue.js";
import { unitsCard } from "./units.js";

/** @import { Visit } from '../../lib/types.js' */

/** @param {Visit} visit */
export function livePage({ query, signal }) {
  const connection = h("span");
  watch(({ reachable }) => fill(connection, reachable ? badge(t("Live"), "good") : badge(t("Offline"), "bad")), signal);
  return page(
    { title: t("Live sale"), beside: connection },
    unitsCard(query.get("goods"), signal),
    h(
      "div",
      { class: "charts" },
      rateChart("accepted", t("Accepted"), signal),
      rateChart("refused", t("Refused"), signal),
      rateChart("stored", t("Stored"), signal),
    ),
    split(consumersCard(signal), [queueCard(signal), auditCard(signal)]),
  );
}
