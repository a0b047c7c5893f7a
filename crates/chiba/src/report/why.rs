//! The `why` of a `step` message.

use chiba_pipeline::{Cause, ItemChange, Maker, Origin, PluginChange, Setting, Why};
use serde::Serialize;

#[derive(Serialize)]
pub struct Explanation<'a> {
    cause: &'static str,
    #[serde(flatten)]
    subject: Option<Subject<'a>>,
    origins: Vec<Change<'a>>,
    message: String,
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum Subject<'a> {
    Def(&'a str),
    Step(&'static str),
    Plugin(&'a str),
    Hook(&'static str),
}

#[derive(Serialize)]
struct Change<'a> {
    change: &'static str,
    #[serde(flatten)]
    subject: Option<Subject<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
}

impl<'a> Explanation<'a> {
    pub fn of(why: &'a Why) -> Self {
        let def = |path: &'a chiba_plugin::ir::Path| Some(Subject::Def(path.as_str()));
        let (cause, subject) = match &why.cause {
            Cause::First => ("first", None),
            Cause::Uncached => ("uncached", None),
            Cause::Source(path) => ("source", def(path)),
            Cause::New(path) => ("new", def(path)),
            Cause::NeededBy(symbol) => ("needed", def(&symbol.path)),
            Cause::Signature(path) => ("signature", def(path)),
            Cause::Layout(path) => ("layout", def(path)),
            Cause::StaticType(path) => ("static-type", def(path)),
            Cause::Names => ("names", None),
            Cause::Uses => ("uses", None),
            Cause::Members => ("members", None),
            Cause::Input(maker) => ("input", maker.as_ref().map(made_by)),
            Cause::Rewrites => ("rewrites", None),
            Cause::Released(plugin) => ("released", Some(Subject::Plugin(plugin))),
            Cause::Plugin => ("plugin", None),
            Cause::Callee(symbol) => ("callee", def(&symbol.path)),
            Cause::Peer(scc) => ("peer", scc.first().and_then(|leader| def(&leader.path))),
            Cause::Inlined(symbol) => ("inlined", def(&symbol.path)),
            Cause::Settings => ("settings", None),
            Cause::Start => ("start", None),
            Cause::Retry => ("retry", None),
            Cause::Dropped => ("dropped", None),
        };
        Self { cause, subject, origins: why.origins.iter().map(change).collect(), message: why.to_string() }
    }
}

fn made_by(maker: &Maker) -> Subject<'_> {
    match maker {
        Maker::Cir => Subject::Step("cir"),
        Maker::Plugin(name) => Subject::Plugin(name),
        Maker::Bir => Subject::Step("bir"),
        Maker::Lir => Subject::Step("lir"),
    }
}

fn change(origin: &Origin) -> Change<'_> {
    let (change, subject, file) = match origin {
        Origin::Item { path, file, change } => {
            let name = match change {
                ItemChange::Edited => "edited",
                ItemChange::Added => "added",
                ItemChange::Removed => "removed",
            };
            (name, Some(Subject::Def(path.as_str())), Some(&**file))
        }
        Origin::Imports { file } => ("imports", None, Some(&**file)),
        Origin::Plugin { name: plugin, change } => {
            let name = match change {
                PluginChange::Enabled => "plugin-enabled",
                PluginChange::Disabled => "plugin-disabled",
                PluginChange::Arguments => "plugin-args",
                PluginChange::Code => "plugin-code",
            };
            (name, Some(Subject::Plugin(plugin)), None)
        }
        Origin::Order(hook) => ("plugin-order", Some(Subject::Hook(hook.name())), None),
        Origin::Setting(Setting::Profile) => ("profile", None, None),
        Origin::Setting(Setting::Target) => ("target", None, None),
        Origin::Setting(Setting::Features) => ("features", None, None),
        Origin::Setting(Setting::Packages) => ("packages", None, None),
        Origin::Setting(Setting::Generation) => ("codegen", None, None),
    };
    Change { change, subject, file }
}
