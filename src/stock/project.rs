//! The one way in which Redis learns what MySQL has committed. `project.lua` has the rules.

use super::Gate;
use super::call::{Call, Numbering, script};
use super::keys::{Keys, request_field, request_value};
use super::poll::status_value;
use crate::model::{GoodsId, Placed, Projection, Result, Settled, Status, StockTotals, Time, to_json};

type Entries<'a> = Numbering<GoodsId, &'a StockTotals>;

impl Gate {
    pub async fn project(&self, projection: &Projection) -> Result<()> {
        let unheld = self.apply(projection).await?;
        if unheld.is_empty() {
            return Ok(());
        }
        // If its hold was there, so is all that was written with it. Only the other orders need more said.
        let placed = unheld.into_iter().map(|place| projection.settled[place - 1].placed()).collect();
        let (stock, buyers) = (projection.stock.clone(), projection.new_buyers.clone());
        self.apply(&Projection { stock, buyers, placed, ..Projection::default() }).await.map(drop)
    }

    async fn apply(&self, projection: &Projection) -> Result<Vec<usize>> {
        let (mut call, now) = (self.call(script!("project.lua"))?, Time::now());
        call.arg(self.result_ttl.as_millis() as u64).key(&self.keys.requests(now));
        let entries = add_entries(&mut call, projection);
        add_buyers(&mut call, projection, &entries);

        let duplicates = projection.settled.iter().filter(|settled| settled.first_sn.is_some());
        let duplicates: Vec<_> = duplicates.map(Settled::placed).collect();
        call.arg(projection.placed.len() + duplicates.len());
        projection.placed.iter().chain(&duplicates).for_each(|placed| add_placed(&mut call, placed, &entries, now));

        let failures = projection.settled.iter().filter(|settled| settled.answer.status == Status::Failed);
        call.arg(failures.clone().count());
        for Settled { sn, answer, lines, .. } in failures {
            let lines: Vec<_> =
                lines.iter().filter_map(|(goods, units)| Some((entries.number(goods)?, units))).collect();
            call.arg((sn.0, &answer.buyer, lines.len(), lines));
        }

        call.arg(projection.settled.len());
        for Settled { sn, answer, .. } in &projection.settled {
            let status = status_value(answer, &call.connection.run);
            call.key(self.keys.status(*sn)).arg((sn.0, status));
        }
        call.arg(projection.changed.len());
        for sn in &projection.changed {
            call.key(self.keys.status(*sn)).arg(sn.0);
        }
        call.run().await
    }
}

/// Only the newest totals and the newest version of each goods are sent.
fn add_entries<'a>(call: &mut Call, projection: &'a Projection) -> Entries<'a> {
    let (mut stock, mut goods) = (Vec::from_iter(&projection.stock), Vec::from_iter(&projection.goods));
    stock.sort_by_key(|totals| -totals.version);
    goods.sort_by_key(|goods| goods.version);
    let goods: foldhash::HashMap<_, _> = goods.into_iter().map(|goods| (goods.id, goods)).collect();
    let mut entries = Numbering::new();
    for totals in stock {
        entries.add(totals.goods_id, totals);
    }

    call.arg(entries.values.len());
    for StockTotals { goods_id, group, version, stocked, ordered, returned, locked } in &entries.values {
        call.entry(*goods_id, *group).arg((version, stocked, ordered, returned, locked));
        match goods.get(goods_id) {
            Some(goods) => call.arg((goods.version, to_json(goods))),
            None => call.arg((-1, "")),
        };
    }
    entries
}

fn add_buyers(call: &mut Call, projection: &Projection, entries: &Entries) {
    let members: foldhash::HashMap<_, _> = entries.values.iter().map(|totals| totals.group).zip(1..).collect();
    let buyers =
        projection.buyers.iter().filter_map(|((group, buyer), totals)| Some((members.get(group)?, buyer, totals)));
    call.arg(buyers.clone().count());
    for (member, buyer, totals) in buyers {
        call.arg((member, buyer, totals.ordered, totals.returned, totals.last_sn.0));
    }
}

fn add_placed(call: &mut Call, Placed { sn, buyer, key, fingerprint, goods }: &Placed, entries: &Entries, now: Time) {
    call.arg((sn.0, buyer));
    match key.as_ref().zip(Keys::request_day(*sn, now)) {
        Some((key, day)) => call.arg((day, request_field(buyer, key), request_value(*sn, *fingerprint))),
        None => call.arg(0),
    };
    let goods: Vec<_> = goods.iter().filter_map(|goods| entries.number(goods)).collect();
    call.arg((goods.len(), goods));
}
