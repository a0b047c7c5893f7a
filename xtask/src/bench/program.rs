//! A generated program that can be edited, and that knows what it must print without the help of any compiler.

use clap::ValueEnum;

use crate::workload::{self, FUEL, MANIFEST, MODULUS, Module, Recipe, STAGES, Stage};

/// A path relative to the program's folder, and a text.
pub type File = (String, String);

const FOLD: &str = "[[chiba.plugins.before-bir]]\nname = 'const-fold'\n";
/// The rule matches only once `1 + 2` has been folded, so the plugins' order shows in the output.
const REWRITE: &str =
    "[[chiba.plugins.before-bir]]\nname = 'domain-rewrite'\nargs.rules = [{ from = 'main.bias(3)', to = '0' }]\n";

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub enum Style {
    /// Loops, records, matches and local closures; it is written in C too
    Plain,
    /// Generics, closures that are passed on, strings and arrays
    Rich,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Edit {
    Constant,
    Signature,
    NewFunction,
    NewName,
    PluginSwap,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Plugins {
    None,
    FoldFirst,
    RewriteFirst,
}

pub struct Program {
    pub modules: Vec<Module>,
    pub plugins: Plugins,
    rng: fastrand::Rng,
}

impl Program {
    pub fn new(style: Style, modules: usize) -> Self {
        let recipes = match style {
            Style::Plain => workload::PLAIN,
            Style::Rich => [Recipe::GenericType, Recipe::GenericFunction, Recipe::Strings, Recipe::Arrays],
        };
        let modules = (0..modules).map(|index| Module::new(index, recipes)).collect();
        Self { modules, plugins: Plugins::None, rng: fastrand::Rng::with_seed(1) }
    }

    pub fn files(&self) -> impl Iterator<Item = File> {
        [self.manifest(), workload::entry(self.modules.len())].into_iter().chain(self.modules.iter().map(Module::file))
    }

    /// Makes an edit that changes the output, and gives the file to save.
    pub fn edit(&mut self, edit: Edit) -> File {
        match edit {
            Edit::Constant => return self.edit_constant().file(),
            Edit::PluginSwap => {
                let is_folded_first = self.plugins == Plugins::FoldFirst;
                self.plugins = if is_folded_first { Plugins::RewriteFirst } else { Plugins::FoldFirst };
                return self.manifest();
            }
            _ => {}
        }
        let module = self.pick();
        if edit == Edit::Signature {
            module.width = if module.width == 32 { 16 } else { 32 };
        } else {
            module.extras.start += i64::from(edit == Edit::NewName);
            module.extras.end += 1;
        }
        module.file()
    }

    pub fn edit_constant(&mut self) -> &Module {
        let module = self.pick();
        module.constant += 1;
        module
    }

    pub fn output(&self) -> i64 {
        let all = |module: &Module| {
            let value = (1..STAGES).fold(1, |value, stage| self.call((module.index, stage), value, FUEL));
            value + module.constant + module.extras.end - 1 + self.modules[module.neighbour()].width
        };
        self.modules.iter().map(all).sum::<i64>() + if self.plugins == Plugins::FoldFirst { 0 } else { 3 }
    }

    /// Not the last of several, whose `width` nothing calls.
    fn pick(&mut self) -> &mut Module {
        let index = self.rng.usize(..(self.modules.len() - 1).max(1));
        &mut self.modules[index]
    }

    fn manifest(&self) -> File {
        let text = match self.plugins {
            Plugins::None => MANIFEST.to_owned(),
            Plugins::FoldFirst => [MANIFEST, FOLD, REWRITE].concat(),
            Plugins::RewriteFirst => [MANIFEST, REWRITE, FOLD].concat(),
        };
        ("chiba.toml".to_owned(), text)
    }

    fn call(&self, (module, number): (usize, usize), value: i64, fuel: i64) -> i64 {
        let module = &self.modules[module];
        match number.checked_sub(1).map(|index| &module.stages[index]) {
            None => value + fuel + module.constant,
            Some(_) if fuel == 0 => value,
            Some(stage) => self.call(stage.callee, stir(stage, value, fuel) % MODULUS, fuel - 1) + number as i64,
        }
    }
}

fn stir(&Stage { recipe, a, b, .. }: &Stage, value: i64, fuel: i64) -> i64 {
    let length = |number: i64| i64::from(number.max(1).ilog10()) + 1;
    match recipe {
        Recipe::Loop => {
            let rests = std::iter::successors(Some(value), |rest| Some(rest / 10)).take_while(|rest| *rest > 0);
            rests.fold(a, |digits, rest| digits * 7 + rest % 10) + b
        }
        Recipe::Record | Recipe::GenericType => value * b + a + fuel,
        Recipe::Match if value % 5 == 0 => value + b,
        Recipe::Match if value % 2 == 0 => value / 2 + a,
        Recipe::Match => value * a,
        Recipe::Tuple => value % 100 * a + fuel + (value / 100 * a + fuel) * b,
        Recipe::GenericFunction => (value + 2 * a) * b + length(value) + 2,
        Recipe::Strings => (value * b + length(value)) * b + length(fuel * a),
        Recipe::Arrays => value + [value, fuel, a].iter().map(|x| x + b).filter(|x| x % 3 != 0).sum::<i64>(),
    }
}
