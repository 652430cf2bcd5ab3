// Reads `/status` once a second for as long as the console is open, so the charts have their past
// whichever page the operator was on.

import { call } from "./api.js";
import { ratesBetween } from "./rates.js";
import { repeat } from "./repeat.js";

/** @import { Rates } from './rates.js' */
/** @import { Status } from './types.js' */
/** @typedef {{ status: Status, rates: Rates[], reachable: boolean }} Pulse */

export const WINDOW_MS = 60_000;
const PATIENCE_MS = 10_000;

/** @type {Pulse} */
let pulse;
const changes = new EventTarget();

export const currency = () => pulse.status.currency;
export const serverNow = () => Date.parse(pulse.status.server_time);

/** Resolves with the first reading. Nothing else here may be called before. */
export async function startMonitor() {
  pulse = { status: await readStatus(), rates: [], reachable: true };
  repeat(takeReading, 1000);
}

/**
 * Calls the listener now and after every reading.
 * @param {(pulse: Pulse) => void} listener
 * @param {AbortSignal} [signal]
 */
export function watch(listener, signal) {
  changes.addEventListener("reading", () => listener(pulse), { signal });
  listener(pulse);
}

/** @returns {Promise<Status>} */
const readStatus = () => call("GET", "/status", { signal: AbortSignal.timeout(PATIENCE_MS) });

async function takeReading() {
  try {
    const status = await readStatus();
    const latest = ratesBetween(pulse.status, status);
    const recent = pulse.rates.filter(({ to }) => to > Date.parse(status.server_time) - WINDOW_MS);
    pulse = { status, rates: latest ? [...recent, latest] : recent, reachable: true };
  } catch {
    pulse = { ...pulse, reachable: false };
  }
  changes.dispatchEvent(new Event("reading"));
}
