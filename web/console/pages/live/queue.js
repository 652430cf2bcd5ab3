// How far behind the deployment is: the queue as a whole, and each consumer's partitions.

import { fill, h } from "../../lib/dom.js";
import { count, duration } from "../../lib/format.js";
import { t } from "../../lib/i18n.js";
import { watch } from "../../lib/monitor.js";
import { card, emptyState, figures, mono, note, notice } from "../../ui/parts.js";

/** @import { Status } from '../../lib/types.js' */
/** @typedef {NonNullable<Status['partitions']>} Partitions */

/** The least lag that can fill a meter, so that a few messages do not look like trouble. */
const FULL_METER_LAG = 500;

/** @param {AbortSignal} signal */
export function queueCard(signal) {
  const body = h("div", { class: "card-body compact" });
  watch(({ status }) => {
    const queue = figures([
      [t("Waiting orders"), count(status.pending)],
      [t("Oldest order"), duration(status.pending ? status.oldest_pending_ms : null)],
      [t("Oldest event"), duration(status.outbox_age_ms || null)],
    ]);
    fill(body, queue);
  }, signal);
  return card({ title: t("Queue") }, body);
}

/** @param {AbortSignal} signal */
export function consumersCard(signal) {
  const body = h("div", { class: "card-body stack" });
  watch(({ status }) => fill(body, consumerRows(status)), signal);
  return card({ title: t("Consumers"), actions: note(t("Lag of each partition, in messages")) }, body);
}

/** @param {Status} status */
function consumerRows({ consumers, partitions }) {
  if (!consumers || !partitions) return emptyState(t("Kafka is not answering"));
  const worst = Math.max(FULL_METER_LAG, ...partitions.map(({ lag }) => lag));
  const unowned = partitions.filter(({ partition }) => !consumers.some((each) => each.partitions.includes(partition)));
  return [
    !consumers.length && notice("warn", t("No consumer is running. Accepted orders wait until one starts.")),
    consumers.map(({ id, partitions: owned }) =>
      consumerRow(
        mono(id),
        partitions.filter(({ partition }) => owned.includes(partition)),
        worst,
      ),
    ),
    unowned.length > 0 && consumerRow(t("Not assigned"), unowned, worst),
  ];
}

/**
 * @param {Node | string} name
 * @param {Partitions} partitions
 * @param {number} worst The lag that fills a cell's meter.
 */
function consumerRow(name, partitions, worst) {
  const total = partitions.reduce((sum, { lag }) => sum + lag, 0);
  const cells = partitions.map(({ partition, lag }) => {
    const cell = h("li", {}, note(`#${partition}`), h("strong", {}, count(lag)));
    cell.style.setProperty("--share", String(lag / worst));
    return cell;
  });
  return h(
    "div",
    { class: "consumer" },
    h("div", { class: "consumer-head" }, name, note(t("Lag {count}", { count: count(total) }))),
    cells.length ? h("ul", {}, cells) : note(t("Standing by, with no partition.")),
  );
}
