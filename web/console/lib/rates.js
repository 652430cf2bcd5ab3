// Turns the deployment's running totals into rates a second.

/** @import { Status } from './types.js' */

/** @typedef {{ from: number, to: number, accepted: number, refused: number, stored: number }} Rates */

/**
 * The rates between two readings, by the server's clock. There are none if either reading lacks totals,
 * or if the totals went down, which they do when Redis has lost its data.
 * @param {Pick<Status, 'server_time' | 'totals'>} before
 * @param {Pick<Status, 'server_time' | 'totals'>} after
 * @returns {Rates | null}
 */
export function ratesBetween(before, after) {
  const [from, to] = [Date.parse(before.server_time), Date.parse(after.server_time)];
  const [first, second] = [before.totals, after.totals];
  if (!first || !second || to <= from) return null;
  const [accepted, refused, stored] = /** @type {const} */ (["accepted", "refused", "stored"]).map(
    (name) => ((second[name] - first[name]) * 1000) / (to - from),
  );
  return Math.min(accepted, refused, stored) < 0 ? null : { from, to, accepted, refused, stored };
}
