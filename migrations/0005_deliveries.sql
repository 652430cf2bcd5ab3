-- One row for all that a transaction announces. `events` is LZ4 over lines of "TYPE KEY ID JSON".
-- `projection` is LZ4 over JSON: what Redis must learn, should the writer have died before telling it.
CREATE TABLE IF NOT EXISTS outbox (
    id         BIGINT   NOT NULL AUTO_INCREMENT PRIMARY KEY,
    created_ms BIGINT   NOT NULL,
    count      INT      NOT NULL,
    events     LONGBLOB NOT NULL,
    projection LONGBLOB
) ENGINE = InnoDB;

-- Whoever holds the lock on this row is the relay.
CREATE TABLE IF NOT EXISTS relay_turn (
    one TINYINT NOT NULL PRIMARY KEY
) ENGINE = InnoDB;

-- A subscriber hears of the outbox rows above `after_outbox_id`. `events` is a JSON list.
CREATE TABLE IF NOT EXISTS webhooks (
    id              BIGINT         NOT NULL AUTO_INCREMENT PRIMARY KEY,
    url             TEXT           NOT NULL,
    secret          VARBINARY(128) NOT NULL,
    events          TEXT           NOT NULL,
    after_outbox_id BIGINT         NOT NULL,
    created_ms      BIGINT         NOT NULL
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- Whatever can fail on its own later. A row is deleted once it is delivered.
-- kind: 'webhook' (with `webhook_id`), 'search', 'refund', 'trade' or 'intake'.
CREATE TABLE IF NOT EXISTS deliveries (
    id          BIGINT         NOT NULL AUTO_INCREMENT PRIMARY KEY,
    kind        VARBINARY(16)  NOT NULL,
    webhook_id  BIGINT         NOT NULL,
    subject     VARBINARY(128) NOT NULL,
    payload     MEDIUMBLOB     NOT NULL,
    dead        BOOLEAN        NOT NULL,
    attempts    INT            NOT NULL DEFAULT 0,
    next_ms     BIGINT         NOT NULL,
    last_status SMALLINT,
    last_error  TEXT,
    created_ms  BIGINT         NOT NULL,
    UNIQUE KEY by_subject (kind, webhook_id, subject),
    KEY by_turn (dead, kind, webhook_id, next_ms),
    KEY by_death (dead)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
