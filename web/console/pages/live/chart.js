// One rate over the last minute. Each has a scale of its own, since refusals can outnumber orders a hundredfold.

import { fill, h, svg } from "../../lib/dom.js";
import { clock, count } from "../../lib/format.js";
import { t } from "../../lib/i18n.js";
import { WINDOW_MS, watch } from "../../lib/monitor.js";
import { card, note } from "../../ui/parts.js";

/** @import { Pulse } from '../../lib/monitor.js' */
/** @import { Rates } from '../../lib/rates.js' */
/** @typedef {'accepted' | 'refused' | 'stored'} Series */

/**
 * @param {Series} series
 * @param {string} title
 * @param {AbortSignal} signal
 */
export function rateChart(series, title, signal) {
  const [total, reading, plot] = [
    h("span", { class: "note" }),
    h("div", { class: "reading" }),
    h("div", { class: "plot" }),
  ];
  /** @type {Pulse} */
  let pulse;
  /** @type {number | null} How far from the right edge the pointer is, in milliseconds. */
  let pointedAgo = null;

  function draw() {
    const { status, rates, reachable } = pulse;
    const now = Date.parse(status.server_time);
    const moment = now - (pointedAgo ?? 0);
    const current = rates.find(({ from, to }) => from < moment && moment <= to);
    const peak = Math.max(0, ...rates.map((each) => each[series]));
    const top = roundUp(peak);
    fill(total, t("{count} in all", { count: count(status.totals?.[series]) }));
    fill(
      reading,
      h("strong", {}, count(reachable ? current?.[series] : null)),
      t("a second"),
      note(pointedAgo === null ? t("Peak {count}", { count: count(peak) }) : clock(moment)),
    );
    const bars = rates.map((each) => bar(each, each[series] / top, now, pointedAgo !== null && each === current));
    fill(plot, h("span", { class: "note" }, count(top)), picture(bars, t("{title}, in the last minute", { title })));
  }

  plot.addEventListener("pointermove", ({ clientX }) => {
    const { right, width } = plot.getBoundingClientRect();
    pointedAgo = (Math.max(0, right - clientX) / width) * WINDOW_MS;
    draw();
  });
  plot.addEventListener("pointerleave", () => {
    pointedAgo = null;
    draw();
  });
  watch((latest) => {
    pulse = latest;
    draw();
  }, signal);

  const axis = h("div", { class: "axis note" }, h("span", {}, t("A minute ago")), h("span", {}, t("Now")));
  return card({ title, actions: total }, h("div", { class: `chart ${series}` }, reading, plot, axis));
}

/**
 * @param {SVGElement[]} bars On a grid of 100 by 100.
 * @param {string} label
 */
function picture(bars, label) {
  const frame = { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": label };
  return svg("svg", frame, svg("path", { class: "grid", d: "M0 0H100M0 50H100M0 100H100" }), bars);
}

/**
 * A bar is as wide as the time between its two readings, so a late reading does not distort the picture.
 * @param {Rates} span
 * @param {number} share Of the full height.
 * @param {number} now
 * @param {boolean} pointed
 */
function bar({ from, to }, share, now, pointed) {
  const [left, right] = [from, to].map((moment) => Math.max(0, 100 - ((now - moment) / WINDOW_MS) * 100));
  const height = Math.max(share * 100, 1);
  const width = Math.max(right - left - 0.4, 0);
  return svg("rect", { x: left, y: 100 - height, width, height, class: pointed && "pointed" });
}

/**
 * The next round number for the top of the scale.
 * @param {number} peak
 */
function roundUp(peak) {
  const magnitude = 10 ** Math.floor(Math.log10(Math.max(peak, 10)));
  return magnitude * ([1, 2, 3, 4, 6, 8].find((step) => step * magnitude >= peak) ?? 10);
}
