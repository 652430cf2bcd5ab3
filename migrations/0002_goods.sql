-- `doc` is the goods as JSON. The other columns repeat parts of it, to filter by.
CREATE TABLE IF NOT EXISTS goods (
    id          BIGINT          NOT NULL AUTO_INCREMENT PRIMARY KEY,
    approved    BOOLEAN         NOT NULL DEFAULT FALSE,
    paused      BOOLEAN         NOT NULL DEFAULT FALSE,
    starts_ms   BIGINT,
    ends_ms     BIGINT,
    limit_group VARBINARY(256),
    brand       VARBINARY(1024),
    category    VARBINARY(1024),
    words       BLOB            NOT NULL,
    doc         MEDIUMTEXT      NOT NULL,
    KEY by_approval (approved),
    KEY by_limit_group (limit_group),
    KEY by_brand (brand),
    KEY by_category (category)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

-- A group's id is the id of its first goods. Goods in no group are a group of their own, and have no row here.
CREATE TABLE IF NOT EXISTS limit_groups (
    name VARBINARY(256) NOT NULL PRIMARY KEY,
    id   BIGINT         NOT NULL
) ENGINE = InnoDB;

-- The hot row. `stocked`, `ordered` and `returned` are running totals of units.
-- `warehouses` is JSON: {"NAME": {"available", "locked", "sold"}}.
CREATE TABLE IF NOT EXISTS stock (
    goods_id   BIGINT NOT NULL PRIMARY KEY,
    group_id   BIGINT NOT NULL,
    version    BIGINT NOT NULL,
    stocked    BIGINT NOT NULL,
    ordered    BIGINT NOT NULL,
    returned   BIGINT NOT NULL,
    warehouses TEXT   NOT NULL,
    CONSTRAINT no_oversell CHECK (stocked + returned >= ordered)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;

CREATE TABLE IF NOT EXISTS stock_adjustments (
    id        BIGINT         NOT NULL AUTO_INCREMENT PRIMARY KEY,
    goods_id  BIGINT         NOT NULL,
    warehouse VARBINARY(256) NOT NULL,
    delta     BIGINT         NOT NULL,
    reason    TEXT,
    actor     VARBINARY(16)  NOT NULL,
    at_ms     BIGINT         NOT NULL,
    KEY by_goods (goods_id)
) ENGINE = InnoDB DEFAULT CHARSET = utf8mb4;
