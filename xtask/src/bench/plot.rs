//! Edit and cold times against the program's size, as SVG.
//!
//! It has no background, and only colours of middling lightness, so it reads on light pages and on dark ones.

use std::fmt::Write;
use std::ops::Range;

use super::figures::{Figure, Figures, Measure, Peer};
use super::program::{Edit, Style};

const INK: &str = "#7a8490";
const PANEL_WIDTH: f64 = 440.0;
const HEIGHT: f64 = 340.0;
/// Within a panel. The series' names stand to the right.
const ACROSS: Range<f64> = 60.0..320.0;
const UP: Range<f64> = 285.0..40.0;
const LINE_HEIGHT: f64 = 15.0;

type Series = (&'static str, &'static str, Style, Measure);

const BLUE: &str = "#2f81f7";
const PURPLE: &str = "#a371f7";
const GREEN: &str = "#2a9d5c";
const AMBER: &str = "#bf8700";
const RED: &str = "#e5534b";

const EDIT: [Series; 5] = [
    ("chiba watch", BLUE, Style::Plain, Measure::Watch(Edit::Constant)),
    ("chiba watch, rich", PURPLE, Style::Rich, Measure::Watch(Edit::Constant)),
    ("chiba build", GREEN, Style::Plain, Measure::OneShotEdit),
    ("tcc", AMBER, Style::Plain, Measure::PeerEdit(Peer::Tcc)),
    ("gcc and make", RED, Style::Plain, Measure::PeerEdit(Peer::Gcc)),
];
const COLD: [Series; 4] = [
    ("chiba build", GREEN, Style::Plain, Measure::Cold),
    ("chiba build, rich", PURPLE, Style::Rich, Measure::Cold),
    ("tcc", AMBER, Style::Plain, Measure::PeerCold(Peer::Tcc)),
    ("gcc and make", RED, Style::Plain, Measure::PeerCold(Peer::Gcc)),
];

/// Maps a range of logarithms to one of pixels.
struct Scale(Range<f64>, Range<f64>);

impl Scale {
    /// Covers whole powers of ten, and at least one.
    fn around(values: impl Iterator<Item = f64> + Clone, pixels: Range<f64>) -> Self {
        let low = values.clone().reduce(f64::min).unwrap_or(1.0).log10().floor();
        Self(low..values.reduce(f64::max).unwrap_or(1.0).log10().ceil().max(low + 1.0), pixels)
    }

    fn place(&self, value: f64) -> f64 {
        let Self(logs, pixels) = self;
        pixels.start + (value.log10() - logs.start) / (logs.end - logs.start) * (pixels.end - pixels.start)
    }

    fn ticks(&self) -> impl Iterator<Item = f64> {
        (self.0.start as i32..=self.0.end as i32).map(|power| 10f64.powi(power))
    }
}

pub fn svg(figures: &Figures) -> String {
    let (width, edit, cold) =
        (2.0 * PANEL_WIDTH, panel(figures, "After one edit", &EDIT), panel(figures, "Cold", &COLD));
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{HEIGHT}' viewBox='0 0 {width} {HEIGHT}' \
         font-family='sans-serif' font-size='12' fill='{INK}'>
<title>Build times against the program's size, on logarithmic scales</title>
{edit}<g transform='translate({PANEL_WIDTH} 0)'>
{cold}</g>
</svg>
"
    )
}

/// Pairs of modules and milliseconds.
fn points(figures: &Figures, &(.., style, measure): &Series) -> Vec<(f64, f64)> {
    let rows = figures.get(&style).into_iter().flatten();
    let times = rows.filter_map(|(modules, row)| match row.get(&measure)? {
        Figure::Time(time) => Some((*modules as f64, time.as_secs_f64() * 1000.0)),
        _ => None,
    });
    times.collect()
}

fn panel(figures: &Figures, title: &str, series: &[Series]) -> String {
    let lines: Vec<_> = series.iter().map(|it| (it.0, it.1, points(figures, it))).collect();
    let all = lines.iter().flat_map(|(.., points)| points);
    let (across, up) = (Scale::around(all.clone().map(|it| it.0), ACROSS), Scale::around(all.map(|it| it.1), UP));
    let (left, right, bottom, top) = (ACROSS.start, ACROSS.end, UP.start, UP.end);

    let mut svg = format!("<text x='{left}' y='22' font-size='14' font-weight='bold'>{title}</text>\n");
    let mut tick = |path: String, (x, y): (f64, f64), anchor: &str, label: String| {
        _ = writeln!(svg, "<path d='{path}' stroke='{INK}' stroke-opacity='0.3'/>");
        _ = writeln!(svg, "<text x='{x:.1}' y='{y:.1}' text-anchor='{anchor}'>{label}</text>");
    };
    for (ms, y) in up.ticks().map(|ms| (ms, up.place(ms))) {
        let label = if ms < 1000.0 { format!("{ms} ms") } else { format!("{} s", ms / 1000.0) };
        tick(format!("M{left} {y:.1}H{right}"), (left - 8.0, y + 4.0), "end", label);
    }
    for (modules, x) in across.ticks().map(|modules| (modules, across.place(modules))) {
        tick(format!("M{x:.1} {top}V{bottom}"), (x, bottom + 18.0), "middle", modules.to_string());
    }
    let (x, y) = ((left + right) / 2.0, bottom + 40.0);
    _ = writeln!(svg, "<text x='{x}' y='{y}' text-anchor='middle'>modules of 100 functions</text>");

    let mut names = Vec::new();
    for (name, colour, points) in &lines {
        let places: Vec<_> = points.iter().map(|&(modules, ms)| (across.place(modules), up.place(ms))).collect();
        let Some(&(_, last)) = places.last() else { continue };
        let path: String = places.iter().map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
        _ = writeln!(svg, "<polyline points='{path}' fill='none' stroke='{colour}' stroke-width='2'/>");
        places.iter().for_each(|(x, y)| _ = writeln!(svg, "<circle cx='{x:.1}' cy='{y:.1}' r='3.5' fill='{colour}'/>"));
        names.push((last + 4.0, name, colour));
    }
    // Each name stands level with its line's end, unless the one above pushes it down.
    names.sort_by(|a, b| a.0.total_cmp(&b.0));
    let mut y = 0.0;
    for (wanted, name, colour) in names {
        y = wanted.max(y + LINE_HEIGHT);
        _ = writeln!(svg, "<text x='{}' y='{y:.1}' fill='{colour}'>{name}</text>", right + 10.0);
    }
    svg
}
