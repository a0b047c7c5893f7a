//! What was measured, and its Markdown tables.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display, Write};
use std::time::Duration;

use super::program::{Edit, Style};

/// The figures of one program at one size.
pub type Row = BTreeMap<Measure, Figure>;
/// By style, then by the number of modules.
pub type Figures = BTreeMap<Style, BTreeMap<usize, Row>>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Peer {
    Tcc,
    Gcc,
}

/// What the language server gives after a keystroke.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Answer {
    Diagnostics,
    Hover,
    Completion,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Measure {
    Lines,
    Cold,
    PeakMemory,
    Unchanged,
    OneShotEdit,
    SnapshotUpdate,
    SnapshotCheck,
    Watch(Edit),
    WasmEdit,
    /// After this many edits.
    Resident(Edit, usize),
    ServerLoad,
    /// At this percentile.
    Keystroke(Answer, usize),
    ServerMemory,
    PeerCold(Peer),
    PeerEdit(Peer),
}

#[derive(Debug, Clone, Copy)]
pub enum Figure {
    Count(usize),
    Time(Duration),
    /// In KiB.
    Memory(u64),
}

impl Measure {
    /// What a peer does in its place.
    fn rival(self, peer: Peer) -> Option<Self> {
        match self {
            Self::Cold => Some(Self::PeerCold(peer)),
            Self::OneShotEdit | Self::Watch(Edit::Constant) => Some(Self::PeerEdit(peer)),
            _ => None,
        }
    }
}

pub fn tables(figures: &Figures) -> String {
    let mut text = String::new();
    for (style, rows) in figures {
        let sizes: String = rows.keys().map(|modules| format!(" {modules} |")).collect();
        _ = writeln!(text, "| {style:?} program, modules |{sizes}\n|---|{}", "---|".repeat(rows.len()));
        for measure in rows.values().flat_map(Row::keys).collect::<BTreeSet<_>>() {
            let cells: String = rows.values().map(|row| format!(" {} |", cell(row, *measure))).collect();
            _ = writeln!(text, "| {measure} |{cells}");
        }
        text.push('\n');
    }
    text
}

fn cell(row: &Row, measure: Measure) -> String {
    let Some(figure) = row.get(&measure) else { return String::new() };
    let ratio = |peer: Peer| match (figure, row.get(&measure.rival(peer)?)?) {
        (Figure::Time(own), Figure::Time(other)) => Some(format!("{}× {peer}", rounded(own.div_duration_f64(*other)))),
        _ => None,
    };
    let mut ratios: Vec<_> = [Peer::Tcc, Peer::Gcc].into_iter().filter_map(ratio).collect();
    if let (Measure::SnapshotCheck, Figure::Time(own), Some(Figure::Time(cold))) =
        (measure, figure, row.get(&Measure::Cold))
    {
        ratios.push(format!("{}× a cold build", rounded(own.div_duration_f64(*cold))));
    }
    if ratios.is_empty() { figure.to_string() } else { format!("{figure} ({})", ratios.join(", ")) }
}

/// To two significant digits, but with all those before the point.
fn rounded(number: f64) -> String {
    format!("{number:.*}", (1.0 - number.log10().floor()).clamp(0.0, 9.0) as usize)
}

impl Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Count(count) => write!(f, "{count}"),
            Self::Time(time) if time.as_secs() > 0 => write!(f, "{} s", rounded(time.as_secs_f64())),
            Self::Time(time) => write!(f, "{} ms", rounded(time.as_secs_f64() * 1000.0)),
            Self::Memory(kb) => write!(f, "{} MB", rounded(kb as f64 / 1024.0)),
        }
    }
}

impl Display for Peer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Tcc { "tcc" } else { "gcc" })
    }
}

impl Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Diagnostics => "diagnostics",
            Self::Hover => "hover",
            Self::Completion => "completion",
        })
    }
}

impl Display for Edit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Constant => "constant edit",
            Self::Signature => "signature edit",
            Self::NewFunction => "new function",
            Self::NewName => "new name",
            Self::PluginSwap => "plugin swap",
        })
    }
}

impl Display for Measure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Lines => write!(f, "Lines"),
            Self::Cold => write!(f, "`build`, cold"),
            Self::PeakMemory => write!(f, "Its peak memory"),
            Self::Unchanged => write!(f, "`build`, no change"),
            Self::OneShotEdit => write!(f, "`build`, constant edit"),
            Self::SnapshotUpdate => write!(f, "`snapshot --update`, cold"),
            Self::SnapshotCheck => write!(f, "`snapshot`, no change"),
            Self::Watch(edit) => write!(f, "`watch`, {edit}"),
            Self::WasmEdit => write!(f, "`watch --target wasm`, constant edit"),
            Self::Resident(edit, count) => write!(f, "Resident after {count} {edit}s"),
            Self::ServerLoad => write!(f, "`lsp`, from its start to a file's diagnostics"),
            Self::Keystroke(answer, 50) => write!(f, "`lsp`, keystroke to {answer}, median"),
            Self::Keystroke(answer, percentile) => write!(f, "`lsp`, keystroke to {answer}, {percentile}th percentile"),
            Self::ServerMemory => write!(f, "`lsp`, peak memory"),
            Self::PeerCold(peer) => write!(f, "{peer}, cold"),
            Self::PeerEdit(peer) => write!(f, "{peer}, constant edit"),
        }
    }
}
