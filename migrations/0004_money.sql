-- outcome: 'paid' or 'refund_due'. provider: 'shop' or 'wechat'.
CREATE TABLE IF NOT EXISTS payments (
    id         BIGINT         NOT NULL PRIMARY KEY,
    payment_id VARBINARY(128) NOT NULL,
    sn         BIGINT         NOT NULL,
    amount     BIGINT         NOT NULL,
    currency   VARBINARY(16)  NOT NULL,
    outcome    VARBINARY(16)  NOT NULL,
    reason     VARBINARY(32),
    refund_id  BIGINT,
    provider   VARBINARY(16)  NOT NULL,
    trade_no   VARBINARY(64),
    openid     VARBINARY(128),
    paid_ms    BIGINT         NOT NULL,
    UNIQUE KEY by_payment_id (payment_id),
    KEY by_order (sn),
    KEY by_time (paid_ms),
    KEY by_outcome (outcome, paid_ms)
) ENGINE = InnoDB;

-- state: 'due' or 'completed'.
CREATE TABLE IF NOT EXISTS refunds (
    id           BIGINT         NOT NULL PRIMARY KEY,
    sn           BIGINT         NOT NULL,
    payment_id   VARBINARY(128) NOT NULL,
    amount       BIGINT         NOT NULL,
    currency     VARBINARY(16)  NOT NULL,
    reason       TEXT,
    restock      BOOLEAN        NOT NULL,
    state        VARBINARY(16)  NOT NULL,
    version      BIGINT         NOT NULL,
    provider     VARBINARY(16)  NOT NULL,
    provider_id  VARBINARY(128),
    request_key  VARBINARY(128),
    fingerprint  BIGINT         NOT NULL,
    created_ms   BIGINT         NOT NULL,
    completed_ms BIGINT,
    KEY by_order (sn),
    KEY by_time (created_ms),
    KEY by_state (state, created_ms)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
