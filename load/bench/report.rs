//! The figures of a run and their goals: samples go in, medians and ratios come out as Markdown or JSON.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};

use serde::Serialize;

#[derive(Default)]
pub struct Report {
    figures: Vec<Figure>,
}

struct Figure {
    name: String,
    unit: &'static str,
    samples: Vec<f64>,
    cpu_micros: BTreeMap<&'static str, Vec<f64>>,
    goals: Vec<(Bound, Option<String>)>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Bound {
    AtLeast(f64),
    AtMost(f64),
}

impl Report {
    pub fn record(&mut self, name: &str, unit: &'static str, sample: f64) {
        match self.find(name) {
            Some(figure) => figure.samples.push(sample),
            None => self.figures.push(Figure {
                name: name.to_owned(),
                unit,
                samples: vec![sample],
                cpu_micros: BTreeMap::new(),
                goals: Vec::new(),
            }),
        }
    }

    pub fn record_cpu(&mut self, name: &str, process: &'static str, micros: f64) {
        if let Some(figure) = self.find(name) {
            figure.cpu_micros.entry(process).or_default().push(micros);
        }
    }

    /// Bounds a recorded figure, or its ratio to the figure called `against`.
    pub fn set_goal(&mut self, name: &str, bound: Bound, against: Option<&str>) {
        if let Some(figure) = self.find(name) {
            figure.goals.push((bound, against.map(str::to_owned)));
        }
    }

    fn find(&mut self, name: &str) -> Option<&mut Figure> {
        self.figures.iter_mut().find(|figure| figure.name == name)
    }

    pub fn summary(&self) -> Summary<'_> {
        let rows = self.figures.iter().map(|figure| Row {
            name: &figure.name,
            unit: figure.unit,
            median: median(&figure.samples),
            samples: &figure.samples,
            goals: figure.goals.iter().map(|(bound, against)| self.judge(figure, *bound, against.as_deref())).collect(),
            cpu_micros: figure.cpu_micros.iter().map(|(process, samples)| (*process, median(samples))).collect(),
        });
        Summary { figures: rows.collect() }
    }

    fn judge<'a>(&self, figure: &Figure, bound: Bound, against: Option<&'a str>) -> Verdict<'a> {
        let value = median(&figure.samples);
        let other = self.figures.iter().find(|other| Some(other.name.as_str()) == against);
        let ratio = other.map(|other| value / median(&other.samples));
        let met = if against.is_some() { ratio } else { Some(value) }.map(|value| match bound {
            Bound::AtLeast(least) => value >= least,
            Bound::AtMost(most) => value <= most,
        });
        Verdict { bound, against, ratio, met }
    }
}

#[derive(Serialize)]
pub struct Summary<'a> {
    figures: Vec<Row<'a>>,
}

#[derive(Serialize)]
struct Row<'a> {
    name: &'a str,
    unit: &'a str,
    median: f64,
    samples: &'a [f64],
    goals: Vec<Verdict<'a>>,
    cpu_micros: BTreeMap<&'a str, f64>,
}

#[derive(Serialize)]
struct Verdict<'a> {
    bound: Bound,
    against: Option<&'a str>,
    ratio: Option<f64>,
    /// Unknown if the figure to compare with was not measured.
    met: Option<bool>,
}

impl Display for Summary<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        writeln!(out, "| Figure | Median | Range | Goal | Ratio | Met |\n|---|--:|--:|---|--:|---|")?;
        self.figures.iter().try_for_each(|row| row.fmt(out))?;
        self.cpu_table(out)
    }
}

impl Summary<'_> {
    fn cpu_table(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let processes: BTreeSet<_> = self.figures.iter().flat_map(|row| row.cpu_micros.keys().copied()).collect();
        if processes.is_empty() {
            return Ok(());
        }
        let processes = Vec::from_iter(processes);
        writeln!(out, "\n| CPU, µs each | {} | all |", processes.join(" | "))?;
        writeln!(out, "|---|{}", "--:|".repeat(processes.len() + 1))?;
        for Row { name, cpu_micros, .. } in self.figures.iter().filter(|row| !row.cpu_micros.is_empty()) {
            let cell = |process| cpu_micros.get(process).map(|micros| format!("{micros:.1}")).unwrap_or_default();
            let cells: Vec<_> = processes.iter().map(cell).collect();
            writeln!(out, "| {name} | {} | {:.1} |", cells.join(" | "), cpu_micros.values().sum::<f64>())?;
        }
        Ok(())
    }
}

impl Display for Row<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [least, most] = [0.0, 1.0].map(|share| number(quantile(self.samples, share)));
        let range = if self.samples.len() > 1 { format!("{least}-{most}") } else { String::new() };
        write!(out, "| {} | {} {} | {range} ", self.name, number(self.median), self.unit)?;
        let goals: Vec<_> = self.goals.iter().map(|goal| goal.cells(self.unit)).collect();
        writeln!(out, "{}", if goals.is_empty() { "| | | |".to_owned() } else { goals.join("\n| | | ") })
    }
}

impl Verdict<'_> {
    fn cells(&self, unit: &str) -> String {
        let bound = match self.bound {
            Bound::AtLeast(least) => format!("≥ {least}"),
            Bound::AtMost(most) => format!("≤ {most}"),
        };
        let of = self.against.map_or(unit.to_owned(), |figure| format!("× {figure}"));
        let ratio = self.ratio.map(|ratio| format!("{ratio:.2}")).unwrap_or_default();
        let met = self.met.map_or("not measured", |met| if met { "yes" } else { "**no**" });
        format!("| {bound} {of} | {ratio} | {met} |")
    }
}

/// At least three significant digits, for anything from 1 up.
pub fn number(value: f64) -> String {
    let decimals = usize::from(value < 100.0) + usize::from(value < 10.0);
    format!("{value:.decimals$}")
}

fn median(samples: &[f64]) -> f64 {
    quantile(samples, 0.5)
}

/// The value that `share` of the samples lie below, interpolated. There must be a sample.
pub fn quantile(samples: &[f64], share: f64) -> f64 {
    let mut sorted = samples.to_vec();
    sorted.sort_by(f64::total_cmp);
    let rank = (sorted.len() - 1) as f64 * share;
    let (below, above) = (sorted[rank.floor() as usize], sorted[rank.ceil() as usize]);
    below + (above - below) * rank.fract()
}
