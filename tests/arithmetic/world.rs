//! A sale taken one step at a time, with the checks after each.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use flashsale::model::*;
use flashsale::stock::{Admission, Cart, Gate, Link, LoadStep, Ticket};
use proptest::sample::Index;

pub const BUYERS: usize = 5;
/// For the ids from 1: the limit group, the limit, and the units in two warehouses.
pub const GOODS: [(GroupId, Option<i64>, [i64; 2]); 4] =
    [(1, Some(3), [3, 4]), (1, Some(3), [1, 5]), (3, Some(2), [6, 0]), (4, None, [2, 7])];

#[derive(Clone, Debug)]
pub enum Step {
    Order {
        buyer: usize,
        lines: BTreeMap<GoodsId, i64>,
        key: Option<u8>,
    },
    /// Any messages, also those that were settled before.
    Settle(Vec<Index>),
    /// Any projection, also one that was applied before.
    Project(Index),
    ProjectAll,
    Cancel(Index),
    Adjust {
        goods: GoodsId,
        delta: i64,
    },
    LoseRedis,
    /// Settles and projects all that is left.
    Drain,
}

pub struct World {
    link: &'static Link,
    rules: Rules,
    gate: Gate,
    goods: Vec<Arc<Goods>>,
    messages: Vec<Intake>,
    rows: Known,
    projections: Vec<Projection>,
    unapplied: BTreeSet<usize>,
    /// The model knows this, and the states of the orders.
    stocked: BTreeMap<GoodsId, i64>,
    /// Since the last drain, Redis or stock was lost.
    hurt: bool,
    pub seen: [usize; 3],
}

impl World {
    pub async fn new(link: &'static Link, namespace: &str) -> Self {
        let (id, currency, namespace) = ("model".into(), "CNY".into(), namespace.to_owned());
        let deployment = Deployment { id, epoch: String::new(), namespace, currency, version_floor: 0 };
        let (mut goods, mut rows) = (Vec::new(), Known::default());
        for ((group, limit_per_buyer, [east, west]), id) in GOODS.into_iter().zip(1..) {
            let defaults = Goods { approved: true, restore_limit: true, pay_within_seconds: 60, ..Goods::default() };
            goods.push(Arc::new(Goods { id, limit_group_id: group, limit_per_buyer, ..defaults }));
            let stock = rows.stock.entry(id).or_insert(Stock { goods_id: id, group, ..Stock::default() });
            stock.adjust(Some("east"), east).and(stock.adjust(Some("west"), west)).unwrap();
        }
        let (gate, stocked) = (empty_gate(link, &deployment), (1..).zip(GOODS.map(|(.., [a, b])| a + b)).collect());
        let rules = Rules { deployment, pay_grace: Duration::ZERO, trade_check: Duration::ZERO };
        let (messages, projections, unapplied) = Default::default();
        let world = Self {
            link,
            rules,
            gate,
            goods,
            messages,
            rows,
            projections,
            unapplied,
            stocked,
            hurt: false,
            seen: [0; 3],
        };
        world.load().await;
        world
    }

    pub async fn take(&mut self, step: Step) {
        match step {
            Step::Order { buyer, lines, key } => {
                self.order(format!("b{buyer}"), lines, key.map(|key| key.to_string())).await
            }
            Step::Settle(picks) if !self.messages.is_empty() => {
                self.settle(picks.iter().map(|pick| pick.get(&self.messages).clone()).collect())
            }
            Step::Project(pick) if !self.projections.is_empty() => {
                self.project(pick.index(self.projections.len())).await
            }
            Step::ProjectAll => self.project_all().await,
            Step::Cancel(pick) if !self.messages.is_empty() => self.cancel(pick.get(&self.messages).sn),
            Step::Adjust { goods, delta } => self.adjust(goods, delta),
            Step::LoseRedis => {
                (self.gate, self.hurt) = (empty_gate(self.link, &self.rules.deployment), true);
                self.load().await;
            }
            Step::Drain => self.drain().await,
            _ => {}
        }
        for (id, stocked) in &self.stocked {
            assert_eq!(self.rows.stock[id].available(), stocked - self.units(false, |_, terms| terms.goods_id == *id));
            assert!(self.rows.stock[id].warehouses.values().all(|units| units.available >= 0), "oversold");
        }
        for (intake, line) in
            self.messages.iter().flat_map(|intake| intake.lines.iter().map(move |line| (intake, line)))
        {
            let has = self.units(false, |buyer, terms| buyer == intake.buyer && terms.group == line.terms.group);
            assert!(line.terms.limit.is_none_or(|limit| has <= limit), "over the limit");
        }
    }

    /// The model: the units in live orders, and in pending ones if asked.
    fn units(&self, pending: bool, counts: impl Fn(&str, &Terms) -> bool) -> i64 {
        let live =
            |intake: &&Intake| self.rows.orders.get(&intake.sn).map_or(pending, |order| order.state == State::Unpaid);
        let of = |intake: &Intake| {
            intake.lines.iter().filter(|line| counts(&intake.buyer, &line.terms)).map(|line| line.quantity).sum::<i64>()
        };
        self.messages.iter().filter(live).map(of).sum()
    }

    fn fits(&self, buyer: &str, lines: &[Line]) -> bool {
        lines.iter().all(|Line { quantity, terms }| {
            let asked: i64 =
                lines.iter().filter(|other| other.terms.group == terms.group).map(|other| other.quantity).sum();
            let has = self.units(true, |whose, other| whose == buyer && other.group == terms.group);
            let free = self.stocked[&terms.goods_id] - self.units(true, |_, other| other.goods_id == terms.goods_id);
            *quantity <= free && terms.limit.is_none_or(|limit| has + asked <= limit)
        })
    }

    async fn order(&mut self, buyer: String, lines: BTreeMap<GoodsId, i64>, key: Option<String>) {
        let items: Vec<_> = lines.into_iter().map(|(goods_id, quantity)| Wanted { goods_id, quantity }).collect();
        let goods: Vec<_> = items.iter().map(|wanted| self.goods[wanted.goods_id as usize - 1].clone()).collect();
        let sn = Sn(Sn::first_at(Time::now()).0.max(self.messages.last().map_or(0, |last| last.sn.0 + 1)));
        let intake =
            Intake { sn, buyer: buyer.clone(), key: key.clone(), lines: Line::of(&items, &goods), ..Intake::default() };
        let same_key: Vec<_> = self
            .messages
            .iter()
            .filter(|other| key.is_some() && (&other.buyer, &other.key) == (&buyer, &key))
            .collect();
        let (fits, behind) = (self.fits(&buyer, &intake.lines), self.hurt || !self.unapplied.is_empty());

        let ticket = Ticket {
            cart: Cart { items, goods, barred: false },
            buyer,
            key,
            fingerprint: 0,
            hold: Some((sn, intake.encode())),
        };
        match self.gate.admit(&[ticket]).await.unwrap().remove(0) {
            Admission::Admitted => {
                assert!(self.hurt || fits && same_key.is_empty(), "admitted, but does not fit or is a repeat");
                self.seen[0] += 1;
                self.messages.push(intake);
            }
            Admission::Refused(_) => {
                assert!(behind || !fits, "refused, but fits");
                self.seen[1] += 1;
            }
            Admission::Replay { sn, .. } => {
                assert!(same_key.iter().any(|other| other.sn == sn), "a replay of another request")
            }
            other => panic!("{other:?}"),
        }
    }

    fn settle(&mut self, mut batch: Vec<Intake>) {
        batch.sort_by_key(|intake| intake.sn);
        batch.dedup_by_key(|intake| intake.sn);
        let decision = decide(&batch, &self.rows);
        let (changes, settled) = decision.record(&batch, &self.rows, &self.rules.deployment, Time::now());
        for failure in changes.new_orders.iter().filter_map(Order::failure) {
            assert!(self.hurt, "an accepted order failed: {failure:?}");
            self.seen[2] += 1;
        }
        self.rows.stock.extend(decision.stock.into_iter().map(|(id, stock)| (id, stock.saved())));
        self.commit(changes, Projection { settled, ..Projection::default() });
    }

    fn cancel(&mut self, sn: Sn) {
        let mut books = Books { orders: self.rows.orders.clone(), ..Books::default() };
        let cancel = Command::new(sn, Actor::Operator, Action::Cancel { reason: None, trade_seen_to: true });
        if books.apply(&cancel, sn, &self.rules, Time::now()).is_ok() {
            for (movement, item) in &books.changes.moves {
                let stock = self.rows.stock.get_mut(&item.goods_id).unwrap();
                stock.apply(*movement, item);
                stock.version += 1;
            }
            self.commit(books.changes, Projection { changed: vec![sn], ..Projection::default() });
        }
    }

    fn adjust(&mut self, goods: GoodsId, delta: i64) {
        let stock = self.rows.stock.get_mut(&goods).unwrap();
        if stock.adjust(Some("west"), delta).is_ok() {
            stock.version += 1;
            *self.stocked.get_mut(&goods).unwrap() += delta;
            self.hurt |= delta < 0;
            self.commit(Changes::default(), Projection::default());
        }
    }

    fn commit(&mut self, changes: Changes, projection: Projection) {
        let new_buyers = changes.new_buyers.clone();
        for (row, change) in changes.new_buyers.into_iter().chain(changes.buyers) {
            let totals = self.rows.buyers.entry(row).or_default();
            *totals = totals.plus(change);
        }
        for order in changes.new_orders.into_iter().chain(changes.changed_orders.into_values()) {
            self.rows
                .requests
                .extend(order.key.clone().map(|key| ((order.buyer.clone(), key), (order.sn, order.fingerprint))));
            self.rows.orders.insert(order.sn, order);
        }
        self.unapplied.insert(self.projections.len());
        let mut projection = self.with_totals(projection);
        projection.buyers.retain(|(row, _)| !new_buyers.contains_key(row));
        self.projections.push(Projection { new_buyers: new_buyers.into_iter().collect(), ..projection });
    }

    fn with_totals(&self, projection: Projection) -> Projection {
        let (stock, buyers) = (self.rows.stock.values().map(Stock::totals).collect(), self.rows.buyers.clone());
        Projection { stock, buyers: buyers.into_iter().collect(), ..projection }
    }

    async fn project(&mut self, index: usize) {
        self.gate.project(&self.projections[index]).await.unwrap();
        self.unapplied.remove(&index);
    }

    /// Newest first, which is the worst order.
    async fn project_all(&mut self) {
        while let Some(index) = self.unapplied.last() {
            self.project(*index).await;
        }
    }

    async fn drain(&mut self) {
        self.settle(self.messages.clone());
        self.project_all().await;
        self.hurt = false;
        assert_eq!(self.gate.pending().await, Ok(0));
        for entry in self
            .gate
            .entries(&Vec::from_iter(self.stocked.keys().copied()))
            .await
            .unwrap()
            .into_iter()
            .map(Option::unwrap)
        {
            assert_eq!(
                entry.available,
                self.stocked[&entry.goods.id] - self.units(true, |_, terms| terms.goods_id == entry.goods.id)
            );
        }
    }

    async fn load(&self) {
        let stored = self.rows.orders.values().filter(|order| order.state != State::Failed);
        let placed = |order: &Order| Placed {
            sn: order.sn,
            buyer: order.buyer.clone(),
            key: order.key.clone(),
            fingerprint: 0,
            goods: Vec::new(),
        };
        let (goods, placed) =
            (self.goods.iter().map(|goods| (**goods).clone()).collect(), stored.map(placed).collect());
        let everything = self.with_totals(Projection { goods, placed, ..Projection::default() });
        for goods in &self.goods {
            assert!(self.gate.load_step(goods, LoadStep::Begin, 1).await.unwrap());
            self.gate.project(&everything).await.unwrap();
            assert!(self.gate.load_step(goods, LoadStep::Finish, 1).await.unwrap());
        }
    }
}

/// No key of another epoch counts, so a new one is an empty Redis.
fn empty_gate(link: &'static Link, deployment: &Deployment) -> Gate {
    let minute = Duration::from_secs(60);
    Gate::new(link, &Deployment { epoch: flashsale::runtime::secret(), ..deployment.clone() }, minute, minute)
}
