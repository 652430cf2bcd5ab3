//! Reads the entries of goods, and keeps the lock under which one is loaded.
//!
//! An entry that is not loaded is never "sold out" and never "unknown": it must be loaded from MySQL first.

use std::sync::Arc;

use super::Gate;
use super::call::script;
use crate::model::{Goods, GoodsId, Result, Sn};

#[derive(Clone, Debug)]
pub struct Entry {
    pub goods: Arc<Goods>,
    /// Less what pending orders hold.
    pub available: i64,
    pub locked: i64,
}

#[derive(Clone, Copy)]
pub enum LoadStep {
    Begin,
    Renew,
    Finish,
    Abandon,
}

impl Gate {
    pub async fn entries(&self, ids: &[GoodsId]) -> Result<Vec<Option<Entry>>> {
        let mut call = self.call(script!("entries.lua"))?;
        for id in ids {
            call.key(self.keys.entry(*id));
        }
        let entry = |(json, available, locked): (String, _, _)| {
            let goods = serde_json::from_str(&json).map_err(|error| self.link.health.failed(error))?;
            Ok(Entry { goods, available, locked })
        };
        call.run::<Vec<Option<_>>>().await?.into_iter().map(|fields| fields.map(entry).transpose()).collect()
    }

    /// Whether `token` has the lock. If it has it from `Begin` to `Finish`, Redis lost nothing in between.
    pub async fn load_step(&self, goods: &Goods, step: LoadStep, token: u64) -> Result<bool> {
        let mut call = self.call(script!("load.lua"))?;
        call.entry(goods.id, goods.limit_group_id).arg((["begin", "renew", "finish", "abandon"][step as usize], token));
        call.run().await
    }

    /// Each buyer's latest order of those goods, if any. The outer `None` is an entry that is not loaded.
    pub async fn latest_orders(&self, asked: &[(GoodsId, String)]) -> Result<Vec<Option<Option<Sn>>>> {
        let mut call = self.call(script!("latest.lua"))?;
        let runs = asked.chunk_by(|a, b| a.0 == b.0);
        call.arg(runs.clone().count());
        for run in runs {
            call.key((self.keys.entry(run[0].0), self.keys.latest(run[0].0))).arg(run.len());
            for (_, buyer) in run {
                call.arg(buyer);
            }
        }
        let answers: String = call.run().await?;
        Ok(answers.split(' ').map(|sn| sn.parse().ok().map(|sn: Sn| (sn.0 != 0).then_some(sn))).collect())
    }
}
