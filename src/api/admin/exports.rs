//! The columns of each export.

use super::csv::{Exported, id, money, text};
use crate::model::{Item, Metadata, Order, Payment, Refund, Time, Word};

fn time(time: Option<Time>) -> String {
    time.map(|time| time.to_string()).unwrap_or_default()
}

impl Exported for Order {
    const FILE: &str = "orders.csv";
    const HEADER: &[&str] = &[
        "sn",
        "buyer",
        "state",
        "goods_id",
        "sku",
        "name",
        "warehouse",
        "quantity",
        "unit_price",
        "total",
        "amount_due",
        "amount_refunded",
        "currency",
        "created_at",
        "pay_by",
        "paid_at",
        "payment_id",
        "metadata",
        "shop_metadata",
    ];

    /// The order's own amounts are in its first row only, so that their columns add up.
    fn rows(&self) -> Vec<Vec<String>> {
        let row = |(place, item): (usize, Option<&Item>)| {
            let once = |amount| if place == 0 { money(amount, &self.currency) } else { String::new() };
            let of_item = |cell: &dyn Fn(&Item) -> String| item.map(cell).unwrap_or_default();
            vec![
                id(Some(self.sn)),
                id(Some(&self.buyer)),
                self.state.word().into(),
                of_item(&|item| item.goods_id.to_string()),
                of_item(&|item| id(item.sku.as_ref())),
                of_item(&|item| text(Some(&item.name))),
                of_item(&|item| text(item.warehouse.as_deref())),
                of_item(&|item| item.quantity.to_string()),
                of_item(&|item| money(item.unit_price, &self.currency)),
                once(self.total),
                once(self.amount_due),
                once(self.amount_refunded),
                self.currency.to_string(),
                time(Some(self.created_at)),
                time(self.pay_by),
                time(self.paid_at),
                id(self.payment_id.as_ref()),
                text(self.metadata.as_ref().map(Metadata::as_str)),
                text(self.shop_metadata.as_ref().map(Metadata::as_str)),
            ]
        };
        (0..self.items.len().max(1)).map(|place| (place, self.items.get(place))).map(row).collect()
    }
}

impl Exported for Payment {
    const FILE: &str = "payments.csv";
    const HEADER: &[&str] = &[
        "payment_id",
        "sn",
        "amount",
        "currency",
        "outcome",
        "reason",
        "refund_id",
        "provider",
        "trade_no",
        "openid",
        "paid_at",
    ];

    fn rows(&self) -> Vec<Vec<String>> {
        let report = &self.report;
        vec![vec![
            id(Some(&report.payment_id)),
            id(Some(self.sn)),
            money(report.amount, &report.currency),
            text(Some(&report.currency)),
            self.outcome.word().into(),
            text(self.reason.map(Word::word)),
            id(self.refund_id),
            report.provider.word().into(),
            id(report.trade_no.as_ref()),
            id(report.openid.as_ref()),
            time(Some(report.paid_at)),
        ]]
    }
}

impl Exported for Refund {
    const FILE: &str = "refunds.csv";
    const HEADER: &[&str] = &[
        "id",
        "sn",
        "payment_id",
        "amount",
        "currency",
        "state",
        "reason",
        "restock",
        "provider",
        "provider_id",
        "created_at",
        "completed_at",
    ];

    fn rows(&self) -> Vec<Vec<String>> {
        vec![vec![
            id(Some(self.id)),
            id(Some(self.sn)),
            id(Some(&self.payment_id)),
            money(self.amount, &self.currency),
            text(Some(&self.currency)),
            self.state.word().into(),
            text(self.reason.as_deref()),
            self.restock.to_string(),
            self.provider.word().into(),
            id(self.provider_id.as_ref()),
            time(Some(self.created_at)),
            time(self.completed_at),
        ]]
    }
}
