// A flash sale for k6: each buyer orders once and polls for the result, as an app would.
// It fails unless the orders, as buyers saw them and as MySQL has them, number min(BUYERS, UNITS).
//
//     k6 run -e BUYERS=10000 -e UNITS=1000 -e RATE=1000 load/sale.js

import { fail, sleep } from 'k6';
import { hmac } from 'k6/crypto';
import { b64encode } from 'k6/encoding';
import exec from 'k6/execution';
import http from 'k6/http';
import { Counter, Trend } from 'k6/metrics';

/** @typedef {import('k6/http').RefinedResponse<'text'>} Response */
/** @typedef {{ goodsId: number, run: string }} Sale */

const BUYERS = count('BUYERS', 10000);
const UNITS = count('UNITS', 1000);
const RATE = count('RATE', 1000);
const VUS = Math.min(BUYERS, count('VUS', 256));
const WINNERS = Math.min(BUYERS, UNITS);
const PATIENCE_MS = 60_000;

const settings = { ...readEnvFile(), ...__ENV };
const API = `http://${settings.FLASHSALE_LISTEN ?? '127.0.0.1:8080'}/v1`;
const ADMIN = `http://${settings.FLASHSALE_ADMIN_LISTEN ?? '127.0.0.1:8081'}/admin/v1`;
const JWT_SECRET = required('FLASHSALE_JWT_SECRET');
const OPERATOR = { headers: headers(required('FLASHSALE_ADMIN_TOKEN')) };

const orders = new Counter('orders');
const soldOut = new Counter('sold_out');
const storedUnits = new Counter('stored_units');
const createToResult = new Trend('create_to_result', true);

/** @type {import('k6/options').Options} */
export const options = {
  // An arrival-rate executor drops buyers when it runs out of VUs. Here they come late instead, and all are counted.
  scenarios: {
    sale: {
      executor: 'shared-iterations',
      vus: VUS,
      iterations: BUYERS,
      maxDuration: `${Math.ceil(BUYERS / RATE) + 600}s`,
    },
  },
  thresholds: {
    orders: [`count==${WINNERS}`],
    sold_out: [`count==${BUYERS - WINNERS}`],
    stored_units: [`count==${WINNERS}`],
  },
  summaryTrendStats: ['med', 'p(99)', 'max'],
};

http.setResponseCallback(http.expectedStatuses(200, 201, 202, 409));

/** @returns {Sale} */
export function setup() {
  // A threshold on a counter that was never touched is not checked.
  for (const counter of [orders, soldOut, storedUnits]) counter.add(0);
  const goods = { name: 'k6 sale', price: 999, stock: UNITS, approved: true };
  const created = http.post(`${ADMIN}/goods`, JSON.stringify(goods), OPERATOR);
  return { goodsId: bodyOf(created, 201).id, run: Date.now().toString(36) };
}

/** @param {Sale} sale */
export default function buy({ goodsId, run }) {
  const turn = exec.scenario.iterationInTest;
  sleep(Math.max(0, turn / RATE - (Date.now() - exec.scenario.startTime) / 1000));

  const buyer = `k6-${run}-${turn}`;
  const params = { headers: { ...headers(sign(buyer)), 'Idempotency-Key': buyer } };
  const order = JSON.stringify({ items: [{ goods_id: goodsId, quantity: 1 }] });
  const began = Date.now();
  const created = insist(began, () => http.post(`${API}/orders`, order, params));
  if (created.status === 409 && created.json('code') === 'sold_out') return soldOut.add(1);

  let result = bodyOf(created, 202);
  const poll = http.url`${API}/orders/${result.sn}?wait=10`;
  while (result.status === 1) {
    const polled = insist(began, () => http.get(poll, params));
    result = bodyOf(polled, 200);
  }
  if (result.status !== 2) fail(`order ${result.sn} was accepted and then failed: ${result.reason}`);
  createToResult.add(Date.now() - began);
  orders.add(1);
}

/** @param {Sale} sale */
export function teardown({ goodsId }) {
  const { stock } = bodyOf(http.get(`${ADMIN}/goods/${goodsId}`, OPERATOR), 200);
  storedUnits.add(stock.locked + stock.sold);
}

/**
 * Repeats a request whose outcome is unknown, or that came too soon.
 * @param {number} began when the buyer first tapped
 * @param {() => Response} send
 * @returns {Response}
 */
function insist(began, send) {
  while (Date.now() - began < PATIENCE_MS) {
    const response = send();
    if (![0, 429, 503].includes(response.status)) return response;
    sleep(Number(response.headers['Retry-After'] ?? 1));
  }
  return fail(`no result within ${PATIENCE_MS} ms`);
}

/**
 * @param {Response} response
 * @param {number} status the only right one
 * @returns {any}
 */
function bodyOf(response, status) {
  if (response.status !== status) fail(`${response.url} answered ${response.status} ${response.body ?? response.error}`);
  return response.json();
}

/**
 * @param {string} buyer
 * @returns {string} an HS256 token
 */
function sign(buyer) {
  const claims = { sub: buyer, exp: Math.floor(Date.now() / 1000) + 3600 };
  const text = [{ alg: 'HS256', typ: 'JWT' }, claims].map((part) => b64encode(JSON.stringify(part), 'rawurl')).join('.');
  return `${text}.${hmac('sha256', JWT_SECRET, text, 'base64rawurl')}`;
}

/**
 * @param {string} token
 * @returns {Record<string, string>}
 */
function headers(token) {
  return { Authorization: `Bearer ${token}`, 'Content-Type': 'application/json' };
}

/**
 * The `export NAME=value` lines that `flashsale dev` writes. They are not needed if the environment has the secrets.
 * @returns {Record<string, string>}
 */
function readEnvFile() {
  if (!__ENV.ENV_FILE && __ENV.FLASHSALE_JWT_SECRET) return {};
  const path = __ENV.ENV_FILE ?? '.flashsale/env';
  // k6 would look beside this script.
  const text = open(path.startsWith('/') ? path : `${__ENV.PWD ?? '..'}/${path}`);
  return Object.fromEntries([...text.matchAll(/^export (\w+)=('?)(.*)\2$/gm)].map(([, name, , value]) => [name, value]));
}

/**
 * @param {string} name
 * @returns {string}
 */
function required(name) {
  return settings[name] || fail(`${name} is in neither the environment nor the env file`);
}

/**
 * @param {string} name
 * @param {number} fallback
 * @returns {number}
 */
function count(name, fallback) {
  const value = Number(__ENV[name] ?? fallback);
  return Number.isInteger(value) && value > 0 ? value : fail(`${name} must be a whole number above 0`);
}
