-- Every statement in these files can be repeated, so a migration that was interrupted is simply run again.
-- Times are milliseconds since 1970. Whatever is compared byte for byte is VARBINARY.

CREATE TABLE IF NOT EXISTS deployment (
    one           TINYINT       NOT NULL PRIMARY KEY CHECK (one = 1),
    id            VARBINARY(16) NOT NULL,
    epoch         VARBINARY(16) NOT NULL,
    namespace     VARBINARY(64) NOT NULL,
    currency      VARBINARY(3)  NOT NULL,
    version_floor BIGINT        NOT NULL
) ENGINE = InnoDB;

-- For each snowflake worker id, where its last leased span ends, and the furthest that one ran ahead of the clock.
CREATE TABLE IF NOT EXISTS number_spans (
    worker   SMALLINT NOT NULL PRIMARY KEY,
    until_ms BIGINT   NOT NULL,
    lead_ms  BIGINT   NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS admin_requests (
    request_key VARBINARY(128) NOT NULL PRIMARY KEY,
    fingerprint BIGINT         NOT NULL,
    goods_id    BIGINT         NOT NULL,
    created_ms  BIGINT         NOT NULL,
    KEY by_age (created_ms)
) ENGINE = InnoDB;
