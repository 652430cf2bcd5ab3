//! What a scenario works with: systems to start, rounds to measure in, and goals to set.

use std::cell::RefCell;
use std::time::Duration;

use anyhow::Result;

use crate::Options;
use crate::backends::Backends;
use crate::report::{Bound, Report, number, quantile};
use crate::system::{System, YARDSTICK};
use crate::usage::Reading;

const WARM_UP_SHARE: f64 = 0.3;
/// Below this, some of the crowd's connections would get no turn.
const SMALLEST_SIZE: usize = 500;

pub struct Bench {
    pub options: Options,
    pub backends: Backends,
    pub report: RefCell<Report>,
}

impl Bench {
    /// A new deployment of flashsale with a process for each of `roles`.
    pub async fn start(&self, roles: &[&'static str]) -> Result<System<'_>> {
        let mut system = System::new(&self.backends, &self.options.binary).await?;
        system.start(roles, &[]).await?;
        Ok(system)
    }

    /// `flashsale serve`, followed by the yardstick if there is one.
    pub async fn contenders(&self) -> Result<Vec<System<'_>>> {
        let mut systems = vec![self.start(&["serve"]).await?];
        if let Some(program) = &self.options.yardstick {
            let mut yardstick = System::new(&self.backends, program).await?;
            yardstick.spawn(YARDSTICK, &[])?.ready().await?;
            systems.push(yardstick);
        }
        Ok(systems)
    }

    /// A smaller round that does not count, then those that do.
    pub fn rounds(&self) -> impl Iterator<Item = Round<'_>> {
        let warm_up = Round { scale: self.options.scale * WARM_UP_SHARE, report: None };
        std::iter::once(warm_up).chain((0..self.options.rounds).map(|_| self.once()))
    }

    /// A single round, for work that is too long to repeat.
    pub fn once(&self) -> Round<'_> {
        Round { scale: self.options.scale, report: Some(&self.report) }
    }

    pub fn goal(&self, figure: &str, bound: Bound) {
        self.report.borrow_mut().set_goal(figure, bound, None);
    }

    pub fn ratio_goal(&self, figure: &str, bound: Bound, against: &str) {
        self.report.borrow_mut().set_goal(figure, bound, Some(against));
    }
}

pub struct Round<'a> {
    scale: f64,
    report: Option<&'a RefCell<Report>>,
}

impl Round<'_> {
    /// What `full` comes to in this round.
    pub fn size(&self, full: usize) -> usize {
        ((full as f64 * self.scale).round() as usize).max(full.min(SMALLEST_SIZE))
    }

    pub fn record(&self, figure: &str, unit: &'static str, sample: f64) {
        if let Some(report) = self.report {
            eprintln!("  {figure}: {} {unit}", number(sample));
            report.borrow_mut().record(figure, unit, sample);
        }
    }

    /// Records how many a second, and the CPU time for each.
    pub fn rate(&self, figure: &str, reading: &Reading) {
        let Some(report) = self.report else { return };
        let count = reading.count as f64;
        self.record(figure, "/s", count / reading.elapsed.as_secs_f64());
        for (process, time) in &reading.cpu {
            report.borrow_mut().record_cpu(figure, process, time.as_secs_f64() * 1e6 / count);
        }
    }

    pub fn seconds(&self, figure: &str, time: Duration) {
        self.record(figure, "s", time.as_secs_f64());
    }

    /// Records the time that `share` of `times` stay within.
    pub fn latency(&self, figure: &str, times: &[Duration], share: f64) {
        let millis: Vec<_> = times.iter().map(|time| time.as_secs_f64() * 1e3).collect();
        self.record(figure, "ms", quantile(&millis, share));
    }
}
