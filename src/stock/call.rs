//! Calls a script. Its keys and arguments are flat lists, which the script reads in the order that they were added.

use redis::{Cmd, FromRedisValue, Pipeline, Script, ScriptInvocation, ToRedisArgs};

use super::Gate;
use super::link::Connection;
use crate::model::{GoodsId, GroupId, Result};

macro_rules! script {
    ($file:literal) => {{
        static SCRIPT: std::sync::LazyLock<redis::Script> =
            std::sync::LazyLock::new(|| redis::Script::new(concat!(include_str!("common.lua"), include_str!($file))));
        &*SCRIPT
    }};
}
pub(super) use script;

pub(super) struct Call<'a> {
    gate: &'a Gate,
    pub connection: Connection,
    invocation: ScriptInvocation<'static>,
}

impl Gate {
    pub(super) fn call(&self, script: &'static Script) -> Result<Call<'_>> {
        let (connection, mut invocation) = (self.link.connection()?, script.prepare_invoke());
        invocation.key(&self.keys.holds).key(&self.keys.gate).arg(&*connection.run);
        Ok(Call { gate: self, connection, invocation })
    }

    pub(super) async fn query<T: FromRedisValue>(&self, command: &Cmd) -> Result<T> {
        command.query_async(&mut self.link.connection()?.redis).await.map_err(|error| self.link.health.failed(error))
    }

    pub(super) async fn query_all<T: FromRedisValue>(&self, commands: &Pipeline) -> Result<T> {
        commands.query_async(&mut self.link.connection()?.redis).await.map_err(|error| self.link.health.failed(error))
    }
}

impl Call<'_> {
    pub fn key(&mut self, key: impl ToRedisArgs) -> &mut Self {
        self.invocation.key(key);
        self
    }

    pub fn arg(&mut self, arg: impl ToRedisArgs) -> &mut Self {
        self.invocation.arg(arg);
        self
    }

    /// What `next_entry` reads.
    pub fn entry(&mut self, goods: GoodsId, group: GroupId) -> &mut Self {
        let keys = &self.gate.keys;
        self.key((keys.entry(goods), keys.latest(goods), keys.limits(group)))
    }

    pub async fn run<T: FromRedisValue>(mut self) -> Result<T> {
        let reply = self.invocation.invoke_async(&mut self.connection.redis).await;
        reply.map_err(|error| self.gate.link.health.failed(error))
    }
}

/// Numbers the distinct values from 1, as Lua does, so that each is sent once.
pub(super) struct Numbering<K, V> {
    numbers: foldhash::HashMap<K, usize>,
    pub values: Vec<V>,
}

impl<K: std::hash::Hash + Eq, V> Numbering<K, V> {
    pub fn new() -> Self {
        Self { numbers: Default::default(), values: Vec::new() }
    }

    pub fn add(&mut self, key: K, value: V) -> usize {
        *self.numbers.entry(key).or_insert_with(|| {
            self.values.push(value);
            self.values.len()
        })
    }

    pub fn number(&self, key: &K) -> Option<usize> {
        self.numbers.get(key).copied()
    }
}
