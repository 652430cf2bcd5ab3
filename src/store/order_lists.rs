//! Pages of orders. Each filter starts from an index, so a page takes no longer as orders pile up.

use super::Session;
use super::orders::{ORDER, code};
use super::sql::{Sql, all, window};
use crate::model::{Order, OrderFilter, Page, Paging, PaymentOutcome, Result, Sn, State, Word};

/// A line that was split has a row for each warehouse.
const FIRST_PART: Sql = Sql::fixed(
    "NOT EXISTS (SELECT 1 FROM order_lines e WHERE e.goods_id = l.goods_id AND e.sn = l.sn AND e.warehouse < l.warehouse)",
);

impl Session<'_> {
    pub async fn list_orders(&mut self, filter: &OrderFilter, paging: Paging) -> Result<Page<Order>> {
        let OrderFilter { goods_id, buyer, state, created_from, created_to, paid_from, paid_to } = filter;
        // No index has the time of creation, but an order's number is close to it.
        let lead = if created_to.is_some() { self.number_lead().await? } else { Default::default() };
        let common = all([
            buyer.as_ref().map(|buyer| sql!("o.buyer = {}", buyer)),
            Some(
                state.map_or(sql!("o.state + 0 <> {}", code(State::Failed)), |state| sql!("o.state = {}", code(state))),
            ),
            created_from.map(|from| sql!("o.sn >= {} AND o.created_ms >= {}", Sn::first_at(from), from)),
            created_to.map(|to| sql!("o.sn < {} AND o.created_ms < {}", Sn::first_at(to + lead), to)),
        ]);
        let has_goods = all([goods_id.map(|id| sql!("JSON_CONTAINS(JSON_EXTRACT(o.items, '$[*][0]'), '{}')", id))]);
        let select = match goods_id {
            _ if paid_from.or(*paid_to).is_some() => sql!(
                "SELECT {}, p.paid_ms, p.id FROM payments p JOIN orders o ON o.sn = p.sn \
                 WHERE p.outcome = {} AND {} AND {} AND {} ORDER BY p.paid_ms DESC, p.id DESC",
                ORDER,
                PaymentOutcome::Paid.word(),
                window(sql!("p.paid_ms"), sql!("p.id"), paging.cursor, *paid_from, *paid_to),
                common,
                has_goods,
            ),
            Some(id) if buyer.is_none() && *state != Some(State::Failed) => sql!(
                "SELECT {}, 0, o.sn FROM order_lines l {} orders o ON o.sn = l.sn \
                 WHERE l.goods_id = {} AND l.sn < {} AND {} AND {} ORDER BY l.sn DESC",
                ORDER,
                // With a state, MySQL may start from whichever is rarer.
                Sql::fixed(if state.is_some() { "JOIN" } else { "FORCE INDEX (PRIMARY) STRAIGHT_JOIN" }),
                id,
                paging.cursor.id,
                FIRST_PART,
                common,
            ),
            _ => sql!(
                "SELECT {}, 0, o.sn FROM orders o FORCE INDEX ({}) WHERE o.sn < {} AND {} AND {} ORDER BY o.sn DESC",
                ORDER,
                Sql::fixed(buyer.as_ref().map(|_| "by_request").or(state.map(|_| "by_state")).unwrap_or("PRIMARY")),
                paging.cursor.id,
                common,
                has_goods,
            ),
        };
        self.page(select, paging).await
    }
}
