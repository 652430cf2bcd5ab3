-- An order costs five index entries: three here, its line and its buyer's totals. Each more costs about 5% of the rate.
-- state: 1 unpaid, 2 paid, 3 cancelled, 4 closed, 5 refunding, 6 refunded, 7 failed.
-- items: JSON, [[goods_id, sku, name, quantity, unit_price, warehouse, group_id, restores_limit], …].
CREATE TABLE IF NOT EXISTS orders (
    sn              BIGINT         NOT NULL PRIMARY KEY,
    buyer           VARBINARY(64)  NOT NULL,
    request_key     VARBINARY(128),
    fingerprint     BIGINT         NOT NULL DEFAULT 0,
    state           TINYINT        NOT NULL,
    version         BIGINT         NOT NULL,
    items           MEDIUMTEXT     NOT NULL,
    amount_due      BIGINT         NOT NULL,
    amount_refunded BIGINT         NOT NULL DEFAULT 0,
    created_ms      BIGINT         NOT NULL DEFAULT 0,
    pay_by_ms       BIGINT,
    paid_ms         BIGINT,
    payment_id      VARBINARY(128),
    restocked       BOOLEAN        NOT NULL DEFAULT FALSE,
    metadata        TEXT,
    shop_metadata   TEXT,
    failure         VARBINARY(128),
    trade           VARBINARY(1024),
    UNIQUE KEY by_request (buyer, request_key),
    KEY by_state (state)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- The ledger of which units went where, and the way from goods to their orders. Failed orders have no lines.
CREATE TABLE IF NOT EXISTS order_lines (
    goods_id       BIGINT         NOT NULL,
    sn             BIGINT         NOT NULL,
    warehouse      VARBINARY(256) NOT NULL,
    quantity       INT            NOT NULL,
    restores_limit BOOLEAN        NOT NULL,
    PRIMARY KEY (goods_id, sn, warehouse)
) ENGINE = InnoDB;

-- `max_units` is the largest limit under which any of these orders was admitted.
CREATE TABLE IF NOT EXISTS buyer_totals (
    group_id  BIGINT        NOT NULL,
    buyer     VARBINARY(64) NOT NULL,
    ordered   BIGINT        NOT NULL,
    returned  BIGINT        NOT NULL,
    max_units BIGINT        NOT NULL,
    last_sn   BIGINT        NOT NULL,
    PRIMARY KEY (group_id, buyer),
    CONSTRAINT within_limit CHECK (ordered - returned <= max_units)
) ENGINE = InnoDB;

-- Orders to look at when their time to pay is over: one row for up to 200 of a batch. `sns` is a JSON list.
CREATE TABLE IF NOT EXISTS deadlines (
    due_ms   BIGINT     NOT NULL,
    first_sn BIGINT     NOT NULL,
    sns      MEDIUMBLOB NOT NULL,
    PRIMARY KEY (due_ms, first_sn)
) ENGINE = InnoDB;

-- What happened to an order after it was stored.
CREATE TABLE IF NOT EXISTS order_history (
    sn     BIGINT        NOT NULL,
    id     BIGINT        NOT NULL,
    type   VARBINARY(32) NOT NULL,
    actor  VARBINARY(16) NOT NULL,
    reason TEXT,
    amount BIGINT,
    at_ms  BIGINT        NOT NULL,
    PRIMARY KEY (sn, id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
