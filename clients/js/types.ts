// The types of flashsale.js. Money is in the currency's minor unit, and times are RFC 3339.

export interface Options {
  /** Where the buyer port is, such as `https://shop.example.com`. By default, the page's own origin. */
  baseUrl?: string;
  /** Gets a buyer token, at first and whenever one has expired. `post` sends JSON to a path under `baseUrl`. */
  login: (post: (path: string, body: object) => Promise<any>) => Promise<Session>;
  /** Keeps an unfinished purchase through a restart: `localStorage`, `sessionStorage` or the like. */
  storage: Store;
  /** By default, `fetch`. */
  send?: Send;
  /** How often one request is tried before its last error is thrown. By default 12, which takes about half a minute. */
  attempts?: number;
}

export interface Session {
  token: string;
  buyer: string;
}

export interface Store {
  getItem(key: string): string | null;
  setItem(key: string, value: string): void;
  removeItem(key: string): void;
}

/** Resolves for every HTTP status, and rejects only if no reply came. */
export type Send = (request: Request) => Promise<Reply>;

export interface Request {
  method: "GET" | "POST";
  url: string;
  headers: Record<string, string>;
  body?: string;
  timeoutMs: number;
}

export interface Reply {
  status: number;
  /** The `Retry-After` header. */
  retryAfter?: string | null;
  text: string;
}

/** The part of the global `wx` that the client uses. */
export interface Wx {
  request(options: any): unknown;
  login(): Promise<{ code: string }>;
  getStorageSync(key: string): any;
  setStorageSync(key: string, value: string): void;
  removeStorageSync(key: string): void;
}

export interface Goods {
  id: number;
  sku: string | null;
  name: string;
  description: string | null;
  image_url: string | null;
  brand: string | null;
  category: string | null;
  price: number;
  currency: string;
  paused: boolean;
  starts_at: string | null;
  ends_at: string | null;
  limit_per_buyer: number | null;
  limit_group: string | null;
  requires: string | null;
  pay_within_seconds: number;
  version: number;
  available: number;
  /** Unpaid units, which may come back. */
  locked: number;
  server_time: string;
}

export type Paging = { limit?: number; cursor?: string | null };
export type GoodsQuery = Paging & {
  q?: string;
  brand?: string;
  category?: string;
  limit_group?: string;
  on_sale?: boolean;
};

export interface List<T> {
  data: T[];
  next_cursor: string | null;
}

export interface Cart {
  items: { goods_id: number; quantity?: number }[];
  /** The total that the buyer saw; any other is refused with `price_changed`. */
  expected_total?: number;
  metadata?: unknown;
}

export interface Progress {
  /** The order has been accepted and is waiting to be stored. */
  onQueued?: (sn: string) => void;
}

/** A purchase as it is saved until its outcome is known. */
export interface Purchase {
  key: string;
  cart: Cart;
  startedMs: number;
  sn?: string;
}

export interface Order {
  sn: string;
  buyer: string;
  state: "unpaid" | "paid" | "cancelled" | "closed" | "refunding" | "refunded";
  version: number;
  items: {
    goods_id: number;
    sku: string | null;
    name: string;
    quantity: number;
    unit_price: number;
    warehouse: string;
  }[];
  total: number;
  amount_due: number;
  amount_refunded: number;
  currency: string;
  created_at: string;
  pay_by: string;
  paid_at: string | null;
  payment_id: string | null;
  metadata: unknown;
  shop_metadata: unknown;
}

export type Poll =
  | { sn: string; status: 1 }
  | { sn: string; status: 2; order: Order }
  | { sn: string; status: 3; reason: "sold_out" | "limit_reached" | "invalid" }
  | { sn: string; status: 3; reason: "duplicate"; first_sn: string };

/** What `wx.requestPayment` takes. */
export interface MiniProgramSheet {
  timeStamp: string;
  nonceStr: string;
  package: string;
  signType: "RSA";
  paySign: string;
}

/** What WeChat's iOS and Android SDKs take. */
export interface AppSheet {
  appId: string;
  partnerId: string;
  prepayId: string;
  packageValue: string;
  timeStamp: string;
  nonceStr: string;
  sign: string;
}

export interface Sheets {
  mini_program: MiniProgramSheet;
  app: AppSheet;
}

export type Code =
  // Buying
  | "sold_out"
  | "limit_reached"
  | "not_started"
  | "ended"
  | "paused"
  | "price_changed"
  | "grant_required"
  | "goods_not_found"
  | "invalid"
  | "purchase_pending"
  // Paying and cancelling
  | "order_not_found"
  | "order_pending"
  | "illegal_transition"
  | "payment_expired"
  | "payment_begun"
  | "openid_required"
  | "provider_refused"
  // Logging in
  | "login_failed"
  | "token_expired"
  | "token_invalid"
  | "not_configured"
  // The caller's mistakes
  | "invalid_request"
  | "body_too_large"
  // Thrown only once every attempt has failed
  | "rate_limited"
  | "unavailable"
  | "unreachable";

export interface Problem {
  code: Code;
  detail: string;
  status?: number;
  sn?: string;
  goods_id?: number;
  /** In seconds. */
  retry_after?: number;
}
