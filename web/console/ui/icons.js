// Line icons on a 20 by 20 grid. They always stand beside text, so screen readers skip them.

import { svg } from "../lib/dom.js";

const PATHS = {
  live: "M2 10h3.5L8 4l4 12 2.5-6H18",
  goods: "M10 2.5 17 6v8l-7 3.5L3 14V6zM3 6l7 3.5L17 6M10 9.5v8",
  orders: "M4.5 2.5h11v15l-2.75-1.5L10 17.5 7.25 16 4.5 17.5zM7.5 7h5M7.5 10.5h5",
  payments: "M2.5 4.5h15v11h-15zM2.5 8.5h15M5.5 12.5h3",
  refunds: "M7 3.5 3.5 7 7 10.5M3.5 7H12a4.5 4.5 0 0 1 0 9H7",
  webhooks: "M17.5 2.5 2.5 8.5l6 3 3 6zM8.5 11.5l4-4",
  "dead-letters": "M2.5 11 5 4h10l2.5 7v5h-15zM2.5 11H7l1 2h4l1-2h4.5",
  back: "M12 5l-5 5 5 5",
};

/** @param {keyof typeof PATHS} name */
export function icon(name) {
  return svg("svg", { class: "icon", viewBox: "0 0 20 20", "aria-hidden": "true" }, svg("path", { d: PATHS[name] }));
}
