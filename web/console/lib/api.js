// Calls the admin API. Whatever goes wrong, a network failure included, is thrown as an `ApiError`.

import { adminToken, signOut } from "./session.js";

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query Empty values are left out. */

/**
 * @typedef {object} Options
 * @property {Query} [query]
 * @property {unknown} [body]
 * @property {string} [key] An Idempotency-Key.
 * @property {string} [token] A token to try, in place of the session's.
 * @property {string} [accept]
 * @property {AbortSignal} [signal]
 */

export class ApiError extends Error {
  /**
   * @param {number} status 0 if no answer came.
   * @param {{ code?: string, detail?: string, field?: string }} problem
   */
  constructor(status, { code = "unavailable", detail = "", field }) {
    super(detail);
    this.status = status;
    this.code = code;
    this.field = field;
  }
}

/**
 * @param {'GET' | 'POST' | 'PATCH' | 'DELETE'} method
 * @param {string} path Below `/admin/v1`.
 * @param {Options} [options]
 * @returns {Promise<any>}
 */
export async function call(method, path, options = {}) {
  const response = await send(method, path, options);
  return response.status === 204 ? null : response.json().catch(noAnswer);
}

/**
 * @param {string} path
 * @param {Query} [query]
 */
export const get = (path, query) => call("GET", path, { query });

/**
 * Everything that matches, as a CSV file.
 * @param {string} path
 * @param {Query} query
 */
export async function getCsv(path, query) {
  const response = await send("GET", path, { query, accept: "text/csv" });
  return response.blob().catch(noAnswer);
}

/** A fresh Idempotency-Key. `crypto.randomUUID` is missing where a private network serves plain HTTP. */
export function newKey() {
  return `console-${crypto.getRandomValues(new BigUint64Array(2)).join("-")}`;
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Options} options
 */
async function send(method, path, { query = {}, body, key, token, accept = "application/json", signal }) {
  const url = new URL(`admin/v1${path}`, document.baseURI);
  for (const [name, value] of Object.entries(query)) {
    if (value != null && value !== "") url.searchParams.set(name, String(value));
  }
  const headers = new Headers({ accept, authorization: `Bearer ${asHeaderBytes(token ?? adminToken() ?? "")}` });
  if (body !== undefined) headers.set("content-type", "application/json");
  if (key) headers.set("idempotency-key", key);

  const response = await fetch(url, { method, headers, signal, body: JSON.stringify(body) }).catch(noAnswer);
  if (response.ok) return response;
  if (response.status === 401 && token === undefined) signOut("refused");
  throw new ApiError(response.status, await response.json().catch(() => ({ detail: `HTTP ${response.status}` })));
}

/**
 * The server compares UTF-8 bytes, and `fetch` sends one byte for each character.
 * @param {string} text
 */
const asHeaderBytes = (text) => String.fromCharCode(...new TextEncoder().encode(text));

/** @returns {never} */
function noAnswer() {
  throw new ApiError(0, { code: "no_answer" });
}
