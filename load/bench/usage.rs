//! What processes use, read from `/proc`. Where there is none, those figures are left out.

use std::collections::BTreeMap;
use std::fs;
use std::time::{Duration, Instant};

/// `/proc` counts CPU time in hundredths of a second, whatever the kernel's own tick.
const TICK: Duration = Duration::from_millis(10);

/// A process to watch, and the column that it counts towards.
pub type Watched = (&'static str, u32);

/// A stopwatch that also reads the CPU time of some processes.
pub struct Meter {
    started: Instant,
    cpu_before: Vec<(Watched, Duration)>,
}

/// How long `count` things took, and the CPU time that each kind of process spent meanwhile.
pub struct Reading {
    pub count: usize,
    pub elapsed: Duration,
    pub cpu: BTreeMap<&'static str, Duration>,
}

impl Meter {
    pub fn start(processes: impl Iterator<Item = Watched>) -> Self {
        let all = processes.chain([("generator", std::process::id())]);
        let cpu_before = all.filter_map(|process| Some((process, cpu_time(process.1)?))).collect();
        Self { started: Instant::now(), cpu_before }
    }

    pub fn read(&self, count: usize) -> Reading {
        let mut reading = Reading { count, elapsed: self.started.elapsed(), cpu: BTreeMap::new() };
        for &((name, pid), before) in &self.cpu_before {
            if let Some(now) = cpu_time(pid) {
                *reading.cpu.entry(name).or_default() += now.saturating_sub(before);
            }
        }
        reading
    }
}

/// User and system time, with that of ended children: Redis forks to write its files.
fn cpu_time(pid: u32) -> Option<Duration> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let times = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(4);
    Some(TICK * times.map(|ticks| ticks.parse::<u32>().ok()).sum::<Option<u32>>()?)
}

/// The most resident memory that a process has had since it started, or since this was last called.
pub fn take_peak_megabytes(pid: u32) -> Option<f64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"))?;
    let kibibytes: f64 = peak.split_whitespace().next()?.parse().ok()?;
    // A kernel that refuses the reset only makes later readings err on the high side.
    fs::write(format!("/proc/{pid}/clear_refs"), "5").ok();
    Some(kibibytes * 1024.0 / 1e6)
}
