// The buyer's side of flashsale, for browsers, Node and WeChat mini-programs.
//
// Every request here is safe to repeat, so one whose outcome is unknown is simply sent again.

/** @import * as T from "./types.js" */

const TIMEOUT_MS = 10_000;
const POLL_SECONDS = 15;
const FIRST_BACKOFF_MS = 250;
const MAX_BACKOFF_MS = 8_000;
/** Past this age, sending a saved purchase might place an order that the buyer no longer expects. */
const RESUME_WITHIN_MS = 30 * 60_000;

/** Why a call gave no result. Branch on `code`; `message` is for developers. */
export class Refusal extends Error {
  /** @param {T.Problem} problem */
  constructor({ code, detail, status = 0, sn, goods_id, retry_after = 0 }) {
    super(detail);
    this.name = "Refusal";
    this.code = code;
    /** The HTTP status, or 0 if there was none. */
    this.status = status;
    /** The order that failed or, when the limit refuses a new one, the order that the buyer already has. */
    this.sn = sn;
    this.goodsId = goods_id;
    this.retryAfterMs = retry_after * 1000;
    /** Trying later may help, and the call may have taken effect. */
    this.temporary =
      code === "unreachable" || [408, 429].includes(status) || (status >= 500 && code !== "provider_refused");
  }
}

/** @param {T.Options} options */
export function createClient(options) {
  if (!options.storage) throw new TypeError("createClient needs `storage`, with getItem, setItem and removeItem");
  const { call, login } = connect(options);
  let clockOffsetMs = 0;

  /** @type {(sn: string, waitSeconds?: number) => Promise<T.Poll>} */
  const poll = (sn, waitSeconds = 0) =>
    call("GET", orderPath(sn) + query({ wait: waitSeconds || null }), { waitSeconds });

  /** @type {(cart: T.Cart, key: string) => Promise<T.Poll>} */
  const place = (cart, key) => call("POST", "/v1/orders", { body: cart, key });

  /**
   * Waits until the order is stored, or throws the reason why it failed.
   * @param {string} sn
   * @returns {Promise<T.Order>}
   */
  async function order(sn) {
    for (;;) {
      const result = await poll(sn, POLL_SECONDS);
      if (result.status === 2) return result.order;
      if (result.status === 1) await sleep(Math.random() * FIRST_BACKOFF_MS);
      else if (result.reason === "duplicate") sn = result.first_sn;
      else throw new Refusal({ code: result.reason, detail: `order ${sn} failed: ${result.reason}`, sn });
    }
  }

  return {
    ...purchases(options, { login, place, order }),
    login,
    poll,
    order,

    /** @type {(filter?: T.GoodsQuery) => Promise<T.List<T.Goods>>} */
    listGoods: (filter = {}) => call("GET", `/v1/goods${query(filter)}`, { anonymous: true }),

    /** @type {(id: number) => Promise<T.Goods>} */
    goods: (id) => call("GET", `/v1/goods/${id}`, { anonymous: true }),

    /** @type {(paging?: T.Paging) => Promise<T.List<T.Order>>} */
    listOrders: (paging = {}) => call("GET", `/v1/orders${query(paging)}`),

    /** The buyer's latest order of these goods, if any. @type {(goodsId: number) => Promise<T.Poll | null>} */
    myOrder: (goodsId) =>
      call("GET", `/v1/goods/${goodsId}/my-order`).catch((error) =>
        error.status === 404 ? null : Promise.reject(error),
      ),

    /** @type {(sn: string) => Promise<T.Order>} */
    cancel: async (sn) => (await call("POST", `${orderPath(sn)}/cancel`)).order,

    /**
     * What opens WeChat's payment sheet. Only the order's state proves that it was then paid.
     * @type {<C extends keyof T.Sheets = "mini_program">(sn: string, channel?: C) => Promise<T.Sheets[C]>}
     */
    pay: async (sn, channel) => (await call("POST", `${orderPath(sn)}/pay`, { body: { channel } })).params,

    /** Sets `now()` by the server's clock. */
    async syncClock() {
      const { server_time } = await call("GET", "/v1/time", { anonymous: true });
      // The reply's travel time is not added, so that a countdown never ends before the sale opens.
      clockOffsetMs = Date.parse(server_time) - Date.now();
    },

    /** The server's time in milliseconds, for countdowns. */
    now: () => Date.now() + clockOffsetMs,
  };
}

/**
 * One purchase at a time for each buyer, saved from before it is sent until its outcome is known.
 * @param {T.Options} options
 * @param {object} steps
 * @param {() => Promise<T.Session>} steps.login
 * @param {(cart: T.Cart, key: string) => Promise<T.Poll>} steps.place
 * @param {(sn: string) => Promise<T.Order>} steps.order
 */
function purchases({ baseUrl = "", storage }, { login, place, order }) {
  /** @type {Map<string, Promise<T.Order>>} */
  const running = new Map();
  const buyersSlot = async () => `flashsale:${baseUrl}:${(await login()).buyer}`;

  /** @type {(slot: string) => T.Purchase | undefined} */
  function load(slot) {
    const saved = parse(storage.getItem(slot));
    return saved && Date.now() - saved.startedMs < RESUME_WITHIN_MS ? saved : undefined;
  }

  /** @type {(slot: string, purchase: T.Purchase, progress: T.Progress) => Promise<T.Order>} */
  async function finish(slot, purchase, { onQueued }) {
    const forget = () => load(slot)?.key === purchase.key && storage.removeItem(slot);
    try {
      storage.setItem(slot, JSON.stringify(purchase));
      const { sn } = purchase.sn ? { sn: purchase.sn } : await place(purchase.cart, purchase.key);
      storage.setItem(slot, JSON.stringify({ ...purchase, sn }));
      onQueued?.(sn);
      const stored = await order(sn);
      forget();
      return stored;
    } catch (error) {
      // A failed login says nothing about an earlier attempt, which may have placed the order.
      if (error instanceof Refusal && !error.temporary && error.status !== 401) forget();
      throw error;
    }
  }

  /** @type {typeof finish} */
  function join(slot, purchase, progress) {
    const { key } = purchase;
    const outcome = running.get(key) ?? finish(slot, purchase, progress).finally(() => running.delete(key));
    running.set(key, outcome);
    return outcome;
  }

  return {
    /**
     * Places one order and waits until it is stored. While its outcome is open, buying the same cart again (a second
     * tap, or a retry after a temporary refusal) continues that purchase instead of starting another.
     * @type {(cart: T.Cart, progress?: T.Progress) => Promise<T.Order>}
     */
    async buy(cart, progress = {}) {
      const slot = await buyersSlot();
      const purchase = load(slot) ?? { key: newKey(), cart, startedMs: Date.now() };
      if (JSON.stringify(purchase.cart) !== JSON.stringify(cart)) {
        throw new Refusal({ code: "purchase_pending", detail: "another purchase is unfinished; call resume()" });
      }
      return join(slot, purchase, progress);
    },

    /**
     * Continues the unfinished purchase as `buy` would, or gives null if there is none.
     * @type {(progress?: T.Progress) => Promise<T.Order | null>}
     */
    async resume(progress = {}) {
      const slot = await buyersSlot();
      const purchase = load(slot);
      return purchase ? join(slot, purchase, progress) : null;
    },
  };
}

/** @typedef {{ body?: object, key?: string, waitSeconds?: number, anonymous?: boolean }} Details */

/**
 * Requests that log in and retry by themselves.
 * @param {T.Options} options
 */
function connect({ baseUrl = "", login, send = overFetch, attempts = 12 }) {
  /** @type {Promise<T.Session> | undefined} */
  let session;

  /** @type {(method: "GET" | "POST", path: string, details: Details, token?: string) => Promise<any>} */
  async function exchange(method, path, { body, key, waitSeconds = 0 }, token) {
    const headers = {
      ...(token && { Authorization: `Bearer ${token}` }),
      ...(body && { "Content-Type": "application/json" }),
      ...(key && { "Idempotency-Key": key }),
    };
    const [url, timeoutMs] = [baseUrl.replace(/\/$/, "") + path, TIMEOUT_MS + waitSeconds * 1000];
    return read(await send({ method, url, headers, body: JSON.stringify(body), timeoutMs }).catch(unreachable));
  }

  function currentSession() {
    session ??= login((path, body) => exchange("POST", path, { body })).catch((error) => {
      session = undefined;
      return unreachable(error);
    });
    return session;
  }

  /** @type {(request: (token: string) => Promise<any>) => Promise<any>} */
  async function withToken(request) {
    const used = currentSession();
    const { token } = await used;
    try {
      return await request(token);
    } catch (error) {
      if (!(error instanceof Refusal && error.status === 401)) throw error;
      // Requests that were refused together share one new login.
      if (session === used) session = undefined;
      return request((await currentSession()).token);
    }
  }

  return {
    /** Logs in now, so that the first tap of a sale does not have to. */
    login: () => retry(attempts, currentSession),

    /** @type {(method: "GET" | "POST", path: string, details?: Details) => Promise<any>} */
    call(method, path, details = {}) {
      const request = (token = "") => exchange(method, path, details, token);
      return retry(attempts, () => (details.anonymous ? request() : withToken(request)));
    },
  };
}

/**
 * Counts attempts and not time, so that an app loses none while it is in the background.
 * @type {<R>(attempts: number, attempt: () => Promise<R>) => Promise<R>}
 */
async function retry(attempts, attempt) {
  for (let made = 1; ; made++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Refusal && error.temporary) || made >= attempts) throw error;
      // Jitter keeps a crowd that was refused together from coming back together.
      await sleep(error.retryAfterMs + Math.random() * Math.min(FIRST_BACKOFF_MS * 2 ** (made - 1), MAX_BACKOFF_MS));
    }
  }
}

/** @param {T.Reply} reply */
function read({ status, retryAfter, text }) {
  const body = parse(text);
  if (body && status >= 200 && status < 300) return body;
  // Anything but a problem is some proxy's page, and does not tell what the shop did.
  const isProblem = typeof body?.code === "string" && body.status === status;
  const problem = isProblem ? body : { code: "unreachable", detail: `HTTP ${status} did not come from the shop` };
  throw new Refusal({ retry_after: Number(retryAfter) || 0, ...problem, status });
}

/** @type {(error: any) => never} */
function unreachable(error) {
  if (error instanceof Refusal) throw error;
  throw new Refusal({ code: "unreachable", detail: String(error?.errMsg ?? error?.message ?? error) });
}

/** @type {T.Send} */
async function overFetch({ url, timeoutMs, ...request }) {
  const response = await fetch(url, { ...request, signal: AbortSignal.timeout(timeoutMs) });
  return { status: response.status, retryAfter: response.headers.get("Retry-After"), text: await response.text() };
}

/**
 * The options for a mini-program: `createClient({ baseUrl, ...inWeChat(wx) })`.
 * @param {T.Wx} wx
 * @returns {Required<Pick<T.Options, "login" | "storage" | "send">>}
 */
export function inWeChat(wx) {
  return {
    // A code works once, so each attempt asks for a new one.
    login: async (post) => post("/v1/login/wechat", { code: (await wx.login()).code }),
    storage: {
      getItem: (key) => wx.getStorageSync(key) || null,
      setItem: (key, value) => wx.setStorageSync(key, value),
      removeItem: (key) => wx.removeStorageSync(key),
    },
    send: ({ method, url, headers, body, timeoutMs }) =>
      new Promise((resolve, fail) => {
        /** @param {{ statusCode: number, header: Record<string, string>, data: string }} reply */
        const success = ({ statusCode, header, data }) =>
          resolve({ status: statusCode, retryAfter: header["Retry-After"] ?? header["retry-after"], text: data });
        wx.request({ method, url, header: headers, data: body, dataType: "text", timeout: timeoutMs, success, fail });
      }),
  };
}

/** @param {string | null} text */
function parse(text) {
  try {
    return JSON.parse(text ?? "null");
  } catch {
    return null;
  }
}

/** Mini-programs have no `URLSearchParams`. @param {Record<string, string | number | boolean | null>} parameters */
function query(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) =>
    value == null ? [] : [`${name}=${encodeURIComponent(value)}`],
  );
  return pairs.length ? `?${pairs.join("&")}` : "";
}

/** Keys are kept per buyer, so they need to be unique but not secret. */
const newKey = () => [Date.now(), Math.random() * 2 ** 53].map((part) => Math.floor(part).toString(36)).join("-");
const orderPath = (/** @type {string} */ sn) => `/v1/orders/${encodeURIComponent(sn)}`;
const sleep = (/** @type {number} */ ms) => new Promise((resolve) => setTimeout(resolve, ms));
