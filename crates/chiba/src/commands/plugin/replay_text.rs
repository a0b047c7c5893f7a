//! `chiba plugin replay` on IR text: runs one plugin on each unit of a file.

use std::sync::Arc;
use std::time::Duration;

use chiba_manifest::{Available, DEFAULT_TIMEOUT};
use chiba_pipeline::{ChainEntry, Config, Diagnostic, IrText, Replayed};
use chiba_plugin::{Args, Hook};

use super::answer::Answer;
use super::replay::Replay;
use crate::catalog::{Catalog, Registered};
use crate::commands::ir_input::{self, IrInput};
use crate::driver::Driver;
use crate::problem::{self, Problem};
use crate::project::{Project, Settings, Unwatched};
use crate::report::Reporter;
use crate::status::Status;

/// The plugin, and all that a manifest says around it.
struct Setting {
    plugin: Registered,
    args: Args,
    timeout: Duration,
    config: Config,
    /// The package's sources, by name.
    files: Vec<(String, Arc<str>)>,
}

/// Call it on a deep stack.
pub fn replay(
    request: &Replay,
    input: IrInput<'_>,
    name: &str,
    settings: Settings,
    reporter: &Arc<Reporter>,
) -> Result<Status, Problem> {
    let (text, options) = (input.read()?, settings.options.clone());
    let setting = match Project::locate(request.package.as_deref()) {
        Ok(project) => {
            let mut driver = Driver::new(project, settings, None, reporter.clone());
            driver.reload(&mut Unwatched);
            match in_project(&driver, name, text.hook()) {
                Ok(setting) => setting,
                Err(errors) => return Ok(fail(reporter, &errors, Some(&driver.project))),
            }
        }
        Err(problem) if request.package.is_some() => return Err(problem),
        Err(_) => {
            let plugin = settings.catalog.find(name).ok_or_else(|| unknown(name, [&settings.catalog]))?.clone();
            let config = input.config(&options);
            Setting { plugin, args: Args::new(), timeout: DEFAULT_TIMEOUT, config, files: Vec::new() }
        }
    };
    let entry = chain_entry(&setting, request.args.as_ref(), &text)?;
    // It is in a chain so that the sources which it ships join the session.
    let (mut before_bir, mut before_lir) = (Vec::new(), Vec::new());
    if text.hook() == Hook::BeforeBir { &mut before_bir } else { &mut before_lir }.push(entry.clone());
    let (dependencies, packages) = Default::default();
    let config = Config { before_bir, before_lir, dependencies, packages, ..setting.config };
    let mut session = ir_input::session(config, &options, reporter)?;
    setting.files.into_iter().for_each(|(name, text)| session.set_file(&name, text));
    Ok(match session.replay_text(&text, &entry) {
        Ok(replayed) => print(replayed, name, request, reporter),
        Err(errors) => fail(reporter, &errors, None),
    })
}

fn fail(reporter: &Reporter, errors: &[Diagnostic], project: Option<&Project>) -> Status {
    reporter.diagnostics(errors, project);
    Status::WrongInput
}

/// Of a workspace's members, the first that enables the plugin counts, or else the first that knows it.
fn in_project(driver: &Driver, name: &str, hook: Hook) -> Result<Setting, Vec<Diagnostic>> {
    let (graph, mut known) = (driver.graph()?, None);
    for package in &graph.named {
        let node = &graph.packages[package];
        let Some(plugin) = node.catalog.find(name) else { continue };
        let plan = driver.settings.plan_unlinked(graph, &driver.project.kind, package)?;
        let config = driver.settings.config(&plan);
        let chain = if hook == Hook::BeforeBir { &config.before_bir } else { &config.before_lir };
        let enabled = chain.iter().find(|entry| Arc::ptr_eq(&entry.plugin, &plugin.plugin)).cloned();
        let files = driver.sources[&node.place].texts.clone().into_iter().collect();
        let setting = Setting { plugin: plugin.clone(), args: Args::new(), timeout: DEFAULT_TIMEOUT, config, files };
        match enabled {
            Some(ChainEntry { args, timeout, .. }) => return Ok(Setting { args, timeout, ..setting }),
            None => _ = known.get_or_insert(setting),
        }
    }
    known.ok_or_else(|| vec![*unknown(name, graph.named.iter().map(|package| &graph.packages[package].catalog))])
}

fn unknown<'a>(name: &str, catalogs: impl IntoIterator<Item = &'a Catalog>) -> Problem {
    let mut names: Vec<&str> = catalogs.into_iter().flat_map(Catalog::plugins).map(Available::name).collect();
    names.sort_unstable();
    names.dedup();
    let help = format!("there are `{}`; `--package PATH` names a package that knows others", names.join("`, `"));
    problem::error_with_help("unknown-plugin", format!("there is no plugin `{name}`"), help)
}

fn chain_entry(setting: &Setting, given: Option<&Args>, text: &IrText) -> Result<ChainEntry, Problem> {
    let (plugin, args, hook) = (&setting.plugin, given.unwrap_or(&setting.args), text.hook());
    if !plugin.metadata.hooks.contains(&hook) {
        let (seen, wanted) = if hook == Hook::BeforeBir { ("CIR", "bir") } else { ("BIR", "cir") };
        let message = format!("the plugin `{}` does not run at `{}`, which sees {seen}", plugin.name(), hook.name());
        return Err(problem::error_with_help("wrong-layer", message, format!("give it what `emit {wanted}` prints")));
    }
    plugin.check_args(args).map_err(|fault| {
        let message = format!("the plugin `{}` refuses its arguments: {fault}", plugin.name());
        problem::error_with_help("plugin-args", message, "`--args` gives them as a JSON object")
    })?;
    Ok(ChainEntry { plugin: plugin.plugin.clone(), code: None, args: args.clone(), timeout: setting.timeout })
}

fn print(Replayed { replies, text }: Replayed, plugin: &str, request: &Replay, reporter: &Reporter) -> Status {
    let status = if text.is_some() { Status::Success } else { Status::WrongInput };
    for (unit, reply) in replies {
        let answer = Answer::new(plugin, &unit, reply);
        if request.emit {
            reporter.diagnostics(&answer.diagnostics(), None);
        } else {
            reporter.result(&answer);
        }
    }
    if let Some(text) = text.filter(|_| request.emit) {
        reporter.emit(&text);
    }
    status
}
