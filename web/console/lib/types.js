// The shapes that the admin API answers with, as far as the console reads them. `/openapi.json` has them in full.

/**
 * @template T
 * @typedef {{ data: T[], next_cursor: string | null }} List
 */

/** @typedef {{ available: number, locked: number, sold: number }} Units */

/**
 * @typedef {object} Goods
 * @property {number} id
 * @property {string} name
 * @property {number} price
 * @property {boolean} approved
 * @property {boolean} paused
 * @property {string | null} starts_at
 * @property {string | null} ends_at
 * @property {number | null} limit_per_buyer
 * @property {string | null} limit_group
 * @property {boolean} restore_limit
 * @property {string | null} requires
 * @property {number} pay_within_seconds
 * @property {string | null} sku
 * @property {string | null} description
 * @property {string | null} image_url
 * @property {string | null} brand
 * @property {string | null} category
 * @property {Units} stock
 * @property {Record<string, Units>} warehouses
 */

/** @typedef {{ warehouse: string, delta: number, reason: string | null, actor: string, at: string }} Adjustment */

/**
 * @typedef {object} Item
 * @property {number} goods_id
 * @property {string} name
 * @property {number} quantity
 * @property {number} unit_price
 * @property {string | null} warehouse
 */

/**
 * @typedef {object} Order
 * @property {string} sn
 * @property {string} buyer
 * @property {string} state
 * @property {string | null} [reason] Why it failed.
 * @property {Item[]} items
 * @property {number} total
 * @property {number} amount_due
 * @property {number} amount_refunded
 * @property {string} created_at
 * @property {string | null} pay_by
 * @property {string | null} paid_at
 * @property {unknown} metadata
 * @property {unknown} shop_metadata
 */

/** @typedef {{ type: string, actor: string, reason: string | null, amount: number | null, at: string }} Step */

/**
 * @typedef {object} Payment
 * @property {string} payment_id
 * @property {string} sn
 * @property {number} amount
 * @property {string} outcome
 * @property {string | null} reason
 * @property {string} provider
 * @property {string} paid_at
 */

/**
 * @typedef {object} Refund
 * @property {string} id
 * @property {string} sn
 * @property {string} payment_id
 * @property {number} amount
 * @property {string | null} reason
 * @property {string} state
 * @property {string} provider
 * @property {string | null} provider_id
 * @property {string} created_at
 */

/**
 * @typedef {object} Webhook
 * @property {number} id
 * @property {string} url
 * @property {string[] | null} events
 * @property {number} backlog
 * @property {number} dead
 * @property {string | null} [last_error]
 */

/**
 * @typedef {object} DeadLetter
 * @property {number} id
 * @property {string} kind
 * @property {number | null} webhook_id
 * @property {string} subject
 * @property {string} payload
 * @property {number} attempts
 * @property {number | null} last_status
 * @property {string | null} last_error
 * @property {string} created_at
 */

/**
 * @typedef {object} Audit
 * @property {boolean} balanced
 * @property {number} goods
 * @property {number} orders
 * @property {{ check: string, detail: string }[]} findings
 */

/** @typedef {{ accepted: number, refused: number, stored: number, failed: number }} Totals */

/**
 * A part whose server is down is null.
 * @typedef {object} Status
 * @property {string} server_time
 * @property {string} currency
 * @property {Record<'mysql' | 'redis' | 'kafka', boolean>} servers
 * @property {Totals | null} totals
 * @property {number | null} pending
 * @property {number | null} oldest_pending_ms
 * @property {{ id: string, partitions: number[] }[] | null} consumers
 * @property {{ partition: number, lag: number }[] | null} partitions
 * @property {number | null} outbox_age_ms
 * @property {number | null} dead_letters
 * @property {number | null} refunds_due
 */

/**
 * What the router gives a page. The signal is aborted when the operator leaves it.
 * @typedef {{ id: string, query: URLSearchParams, signal: AbortSignal }} Visit
 */

/** @typedef {(visit: Visit) => Node} Page */

export {};
