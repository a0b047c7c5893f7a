//! IR text as input: lowers a file of it, or hands its units to one plugin. Nothing here is cached.

mod appendix;
mod checks;
mod contents;
mod grouping;
mod implied;
mod library;
mod lower;
mod missing;
mod replay;
mod stand_ins;

use std::str::FromStr;
use std::sync::Arc;

use chiba_ir::file::{Declaration, File, Offsets};
use chiba_ir::{ParseError, bir, cir};
use chiba_plugin::Hook;
use chiba_plugin::recording::Ir;

pub use replay::Replayed;

use crate::config::ChainEntry;
use crate::database::Db;
use crate::driver::diagnostics::error;
use crate::driver::emit;
use crate::report::{Diagnostic, Label, Layer};
use crate::session::Session;
use contents::Contents;

/// A file that parses. Making and dropping it recurse as deep as the text nests.
pub struct IrText {
    name: Arc<str>,
    source: Arc<str>,
    /// The functions of all its units, in the order of the text.
    functions: Ir,
    offsets: Vec<Offsets>,
    declarations: Vec<(Declaration, usize)>,
}

impl IrText {
    /// `name` is what diagnostics show. `hook` is the one that sees its layer; without it, the text decides.
    pub fn parse(name: &str, text: &str, hook: Option<Hook>) -> Result<Self, Box<Diagnostic>> {
        let (name, source) = (Arc::from(name), Arc::from(text.strip_prefix('\u{feff}').unwrap_or(text)));
        let as_cir = || Self::read(&name, &source, |it| Ir::Cir(Arc::new(cir::Unit::new(it))));
        let as_bir = || Self::read(&name, &source, |it| Ir::Bir(Arc::new(bir::Unit::new(it))));
        let farther = |a: ParseError, b: ParseError| if (b.line, b.column) > (a.line, a.column) { b } else { a };
        let parsed = match hook {
            Some(Hook::BeforeBir) => as_cir(),
            Some(_) => as_bir(),
            None => as_cir().or_else(|first| as_bir().map_err(|second| farther(first, second))),
        };
        parsed.map_err(|fault| {
            let line: usize = source.split_inclusive('\n').take(fault.line - 1).map(str::len).sum();
            let column: usize = source[line..].chars().take(fault.column - 1).map(char::len_utf8).sum();
            let labels = vec![label(&name, &source, line + column)];
            Box::new(Diagnostic { labels, ..error("ir-syntax", fault.message) })
        })
    }

    fn read<F>(name: &Arc<str>, source: &Arc<str>, join: fn(Vec<F>) -> Ir) -> Result<Self, ParseError>
    where
        File<F>: FromStr<Err = ParseError>,
    {
        let File { functions, declarations } = source.parse::<File<F>>()?;
        let (functions, offsets) = functions.into_iter().unzip();
        Ok(Self { name: name.clone(), source: source.clone(), functions: join(functions), offsets, declarations })
    }

    /// The one that sees its layer.
    pub fn hook(&self) -> Hook {
        self.functions.hook()
    }

    fn fault(&self, offset: usize, message: String) -> Diagnostic {
        Diagnostic { labels: vec![label(&self.name, &self.source, offset)], ..error("invalid-ir", message) }
    }
}

/// Marks the word that starts at `offset`.
fn label(name: &Arc<str>, source: &Arc<str>, offset: usize) -> Label {
    let word = source[offset..].split(char::is_whitespace).next().unwrap_or_default();
    Label { file: name.clone(), source: source.clone(), range: offset..offset + word.len(), text: String::new() }
}

fn text_of(ir: &Ir) -> String {
    match ir {
        Ir::Cir(unit) => unit.to_string(),
        Ir::Bir(unit) => unit.to_string(),
    }
}

impl Session {
    /// What must follow the text of [`Session::emit`] for it to be read back alone. Call it after [`Session::save`].
    pub fn emit_appendix(&mut self, layer: Layer, def: Option<&str>, after: Option<&str>) -> String {
        self.journeys(|build| {
            let units = emit::units_at(build.db, build.units, layer, def, after);
            let sources = library::Sources(build.db);
            let context = if def.is_some() { Vec::new() } else { appendix::context_of(&units, sources) };
            let is_library = build.db.shared().options.start(build.db).is_none();
            let library = is_library.then_some(Declaration::Library);
            appendix::write(&units, &context, library, &sources, sources.prelude())
        })
    }

    /// The text of `layer` for the units of `input`, or for those that hold `def`.
    pub fn lower_text(&mut self, input: &IrText, layer: Layer, def: Option<&str>) -> Result<String, Vec<Diagnostic>> {
        self.with_contents(input, |contents| lower::emit(input, contents, layer, def))
    }

    /// The LIR of each unit of `input`. Their joined text cannot be read back as units.
    pub fn lir_of_text(&mut self, input: &IrText) -> Result<Vec<chiba_lir::Unit>, Vec<Diagnostic>> {
        self.with_contents(input, |contents| lower::lir(input, contents))
    }

    /// Offers the units of `input` to a plugin. The session's files are there for the texts that it compiles.
    pub fn replay_text(&mut self, input: &IrText, plugin: &ChainEntry) -> Result<Replayed, Vec<Diagnostic>> {
        self.with_contents(input, |contents| Ok(replay::replay(contents, plugin)))
    }

    fn with_contents<R: Send>(
        &mut self,
        input: &IrText,
        work: impl FnOnce(&Contents<'_>) -> Result<R, Vec<Diagnostic>> + Send,
    ) -> Result<R, Vec<Diagnostic>> {
        let done = self.inspect(|view| work(&checks::checked(input, library::Sources(&view.0.db))?));
        done.unwrap_or_else(|_| unreachable!("nothing cancels this"))
    }
}
