//! What the audit asks MySQL. It adds up the ledgers afresh, and shares no arithmetic with the code that wrote them.

use std::time::Duration;

use super::columns::{Columns, Record};
use super::sql::Sql;
use super::stock::STOCK;
use super::{Pool, Session, Store};
use crate::model::{GoodsId, Result, Stock};

/// Each finds rows that break a rule, and describes them. See `migrations/` for the numbers of the states.
const RULES: [(&str, &str); 9] = [
    (
        "order_lines",
        "SELECT CONCAT('order ', o.sn, ' has an item of goods ', i.goods_id, ' that its lines do not match') \
         FROM orders o STRAIGHT_JOIN JSON_TABLE(o.items, '$[*]' COLUMNS (goods_id BIGINT PATH '$[0]', \
             quantity BIGINT PATH '$[3]', warehouse VARCHAR(256) CHARSET utf8mb4 PATH '$[5]')) i \
         LEFT JOIN order_lines l ON l.goods_id = i.goods_id AND l.sn = o.sn AND l.warehouse = CAST(i.warehouse AS BINARY) \
         WHERE o.state + 0 <> 7 AND NOT l.quantity <=> i.quantity",
    ),
    (
        "order_lines",
        "SELECT CONCAT('goods ', l.goods_id, ' have a line of order ', l.sn, ', which is missing or failed') \
         FROM order_lines l LEFT JOIN orders o ON o.sn = l.sn WHERE o.sn IS NULL OR o.state = 7",
    ),
    (
        "buyer_totals",
        "SELECT CONCAT('buyer ', buyer, ' in limit group ', group_id, ' has ', SUM(ordered), ' units ordered and ', \
             SUM(returned), ' returned in orders, but ', SUM(said_ordered), ' and ', SUM(said_returned), ' in the totals') \
         FROM (SELECT s.group_id, o.buyer, l.quantity ordered, \
                   l.quantity * (l.restores_limit AND (o.state IN (3, 4) OR o.restocked)) returned, \
                   0 said_ordered, 0 said_returned \
               FROM order_lines l STRAIGHT_JOIN orders o ON o.sn = l.sn STRAIGHT_JOIN stock s ON s.goods_id = l.goods_id \
               UNION ALL SELECT group_id, buyer, 0, 0, ordered, returned FROM buyer_totals) both_sides \
         GROUP BY group_id, buyer HAVING SUM(ordered) <> SUM(said_ordered) OR SUM(returned) <> SUM(said_returned)",
    ),
    (
        "limit",
        "SELECT CONCAT('buyer ', buyer, ' in limit group ', group_id, ' has ', ordered - returned, \
             ' units, over the limit of ', max_units) FROM buyer_totals WHERE ordered - returned > max_units",
    ),
    (
        "deadlines",
        "SELECT CONCAT(unpaid - watched, ' unpaid orders have no deadline, and would never close') \
         FROM (SELECT COUNT(*) unpaid FROM orders WHERE state = 1) u, \
             (SELECT COUNT(*) watched FROM deadlines d \
              STRAIGHT_JOIN JSON_TABLE(CONVERT(d.sns USING utf8mb4), '$[*]' COLUMNS (sn BIGINT PATH '$')) n \
              STRAIGHT_JOIN orders o FORCE INDEX (PRIMARY) ON o.sn = n.sn WHERE o.state + 0 = 1) w \
         WHERE unpaid > watched",
    ),
    (
        "payments",
        "SELECT CONCAT('order ', o.sn, ' is paid, but no payment of its amount due paid it') \
         FROM orders o LEFT JOIN payments p ON p.payment_id = o.payment_id \
         WHERE o.state IN (2, 5, 6) AND (p.sn = o.sn AND p.outcome = 'paid' AND p.amount = o.amount_due) IS NOT TRUE",
    ),
    (
        "payments",
        "SELECT CONCAT('payment ', p.payment_id, ' for order ', p.sn, ' neither paid it nor has a whole refund') \
         FROM payments p LEFT JOIN orders o ON o.sn = p.sn LEFT JOIN refunds r ON r.id = p.refund_id \
         WHERE IF(p.outcome = 'paid', o.payment_id = p.payment_id AND o.state IN (2, 5, 6), \
             r.payment_id = p.payment_id AND r.amount = p.amount) IS NOT TRUE",
    ),
    (
        "refunds",
        "SELECT CONCAT('the refunds of payment ', r.payment_id, ' add up to ', SUM(r.amount), ', but ', \
             COALESCE(MAX(p.amount), 'nothing'), ' was paid') \
         FROM refunds r LEFT JOIN payments p ON p.payment_id = r.payment_id \
         GROUP BY r.payment_id HAVING (SUM(r.amount) <= MAX(p.amount)) IS NOT TRUE",
    ),
    (
        "refunds",
        "SELECT CONCAT('order ', o.sn, ' has ', o.amount_refunded, ' refunded, which with its state does not match its ', \
             COUNT(r.id), ' refunds of ', COALESCE(SUM(r.amount), 0)) \
         FROM orders o LEFT JOIN refunds r ON r.sn = o.sn AND r.payment_id = o.payment_id \
         WHERE o.state IN (5, 6) OR o.amount_refunded <> 0 OR r.id IS NOT NULL \
         GROUP BY o.sn, o.state, o.amount_due, o.amount_refunded \
         HAVING o.amount_refunded <> COALESCE(SUM(r.amount), 0) \
             OR o.state <> IF(COUNT(r.id) = 0 OR SUM(r.amount) < o.amount_due, 2, IF(SUM(r.state = 'due') > 0, 5, 6))",
    ),
];

/// What the adjustments and the orders' lines say about some goods in one warehouse.
#[derive(Debug)]
pub struct Ledger {
    pub goods_id: GoodsId,
    pub warehouse: String,
    pub stocked: i64,
    pub ordered: i64,
    pub locked: i64,
    pub sold: i64,
}

impl Record for Ledger {
    fn read(row: &mut Columns) -> anyhow::Result<Self> {
        let ((goods_id, warehouse), (stocked, ordered, locked, sold)) = row.next()?;
        Ok(Self { goods_id, warehouse, stocked, ordered, locked, sold })
    }
}

impl Store {
    /// A transaction that sees all tables as they were at one moment, locks nothing, and may take long.
    pub fn snapshot(&self) -> Session<'_> {
        let mut session = self.session(Pool::Office);
        session.deadline = Duration::from_secs(3600);
        session.queue(sql!("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"));
        session.begin()
    }
}

impl Session<'_> {
    /// The name of each broken rule, with a description of up to `limit` of its rows.
    pub async fn broken_rules(&mut self, limit: usize) -> Result<Vec<(&'static str, String)>> {
        let mut broken = Vec::new();
        for (rule, select) in RULES {
            let details = self.rows::<Vec<u8>>(sql!("{} LIMIT {}", Sql::fixed(select), limit)).await?;
            broken.extend(details.iter().map(|detail| (rule, String::from_utf8_lossy(detail).into_owned())));
        }
        Ok(broken)
    }

    pub async fn count_orders(&mut self) -> Result<i64> {
        Ok(self.row(sql!("SELECT COUNT(*) FROM orders WHERE state <> 7")).await?.unwrap_or_default())
    }

    pub async fn stock_after(&mut self, after: GoodsId, limit: usize) -> Result<Vec<Stock>> {
        self.rows(sql!("SELECT {} FROM stock s WHERE goods_id > {} ORDER BY goods_id LIMIT {}", STOCK, after, limit))
            .await
    }

    /// For the goods after `after`, up to and including `last`.
    pub async fn ledgers(&mut self, after: GoodsId, last: GoodsId) -> Result<Vec<Ledger>> {
        self.rows(sql!(
            "SELECT goods_id, warehouse, SUM(stocked), SUM(ordered), SUM(locked), SUM(sold) FROM (\
                 SELECT goods_id, warehouse, delta stocked, 0 ordered, 0 locked, 0 sold FROM stock_adjustments WHERE {0} \
                 UNION ALL \
                 SELECT goods_id, warehouse, 0, SUM(quantity), SUM(quantity * (state = 1)), \
                     SUM(quantity * (state IN (2, 5, 6) AND NOT restocked)) \
                 FROM order_lines l STRAIGHT_JOIN orders o ON o.sn = l.sn WHERE {0} GROUP BY goods_id, warehouse\
             ) entries GROUP BY goods_id, warehouse ORDER BY goods_id",
            sql!("goods_id > {} AND goods_id <= {}", after, last),
        ))
        .await
    }
}
