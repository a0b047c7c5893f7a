//! Saves the calls in which plugins failed, for `chiba plugin replay`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use chiba_pipeline::{Config, Diagnostic, FailedCall, PluginBlame};
use chiba_plugin::recording::Recording;
use serde::{Deserialize, Serialize};

use crate::problem::{self, Problem};
use crate::project::{Graph, Settings};
use crate::{output, shell};

pub const FAILURE_FORMAT: u32 = 1;
const MOST_PER_PLUGIN: usize = 3;
const LONGEST_PART_OF_NAME: usize = 60;

#[derive(Serialize, Deserialize)]
pub struct Failure {
    pub format: u32,
    pub plugin: String,
    /// The package whose chain holds the plugin.
    pub package: String,
    pub timeout_ms: u64,
    /// What the build said.
    pub message: String,
    /// The line that a plugin in another process was sent.
    pub request: Option<String>,
    pub recording: Arc<Recording>,
}

/// The build of one root.
pub struct Scene<'a> {
    pub graph: &'a Graph,
    pub config: &'a Config,
    /// The root's.
    pub folder: &'a Path,
    pub settings: &'a Settings,
}

/// Moves the calls out of `diagnostics` and into `failures/`, which then holds nothing else.
pub fn save(scene: &Scene<'_>, diagnostics: &mut Vec<Diagnostic>) {
    let folder = output::profile_folder(scene.folder, &scene.settings.options).join("failures");
    let has_calls = diagnostics.iter().any(|it| it.plugin.as_ref().is_some_and(|blame| blame.request.is_some()));
    let saved = if has_calls { save_calls(scene, &folder, diagnostics) } else { Ok(Vec::new()) };
    let cleared = saved.and_then(|kept| output::remove_all_but(&folder, &kept.iter().map(PathBuf::as_path).collect()));
    diagnostics.extend(cleared.err().map(|problem| problem::as_warning(*problem)));
}

fn save_calls(scene: &Scene<'_>, folder: &Path, diagnostics: &mut [Diagnostic]) -> Result<Vec<PathBuf>, Problem> {
    let calls: Vec<_> = diagnostics.iter_mut().map(|it| it.plugin.as_mut()?.request.take()).collect();
    let mut saved: BTreeMap<String, Vec<(Arc<Recording>, PathBuf)>> = BTreeMap::new();
    let mut count = 0;
    for (diagnostic, call) in diagnostics.iter_mut().zip(calls) {
        let (Some(blame), Some(call)) = (&diagnostic.plugin, call) else { continue };
        let files = saved.entry(blame.plugin.clone()).or_default();
        let path = match files.iter().find(|(recording, _)| Arc::ptr_eq(recording, &call.recording)) {
            Some((_, path)) => path.clone(),
            None if files.len() == MOST_PER_PLUGIN => continue,
            None => {
                count += 1;
                let path = folder.join(file_name(count, blame));
                write(&describe(scene, blame, &call, &diagnostic.message), &path)?;
                files.push((call.recording, path.clone()));
                path
            }
        };
        let command = format!("{} plugin replay {}", shell::own_name(scene.settings.process), shell::path_word(&path));
        let earlier = diagnostic.help.take().map(|help| help + "\n").unwrap_or_default();
        diagnostic.help = Some(format!("{earlier}to make this call again, run: {command}"));
    }
    Ok(saved.into_values().flatten().map(|(_, path)| path).collect())
}

fn describe(scene: &Scene<'_>, blame: &PluginBlame, call: &FailedCall, message: &str) -> Failure {
    let Scene { graph, config, .. } = scene;
    let package = config.packages.iter().find(|package| Some(&package.name) == call.chain.as_ref());
    let own =
        package.and_then(|it| it.chains.as_ref().map(|chains| (&*it.name.0, &chains.before_bir, &chains.before_lir)));
    // The root's entry for a plugin with a link step ends the other packages' chains too.
    let chains = own.into_iter().chain([(&*config.build.package, &config.before_bir, &config.before_lir)]);
    let mut entries = chains.flat_map(|(package, before_bir, before_lir)| {
        let chain = if blame.hook == chiba_plugin::Hook::BeforeBir { before_bir } else { before_lir };
        chain.iter().map(move |entry| (package, entry))
    });
    let found = entries.find(|(_, entry)| entry.plugin.metadata().name == blame.plugin);
    let package = found.map_or(&*config.build.package, |(package, _)| package);
    let process = graph.packages[package].catalog.find(&blame.plugin).and_then(|plugin| plugin.process.as_ref());
    Failure {
        format: FAILURE_FORMAT,
        plugin: blame.plugin.clone(),
        package: package.to_owned(),
        timeout_ms: found.and_then(|(_, entry)| entry.timeout.as_millis().try_into().ok()).unwrap_or(u64::MAX),
        message: message.to_owned(),
        request: process.map(|process| process.request_line(&call.recording.call)),
        recording: call.recording.clone(),
    }
}

fn write(failure: &Failure, path: &Path) -> Result<(), Problem> {
    let text = serde_json::to_string(failure).map_err(std::io::Error::from);
    text.and_then(|text| output::replace_file(path, (text + "\n").as_bytes())).map_err(problem::cannot("write", path))
}

fn file_name(number: usize, blame: &PluginBlame) -> String {
    let safe = |text: &str| -> String {
        let safe = |it: char| if it.is_ascii_alphanumeric() || "-.".contains(it) { it } else { '_' };
        text.chars().take(LONGEST_PART_OF_NAME).map(safe).collect()
    };
    let unit = blame.scc.first().map(|member| member.path.as_str()).unwrap_or_default();
    format!("{number}-{}-{}.json", safe(&blame.plugin), safe(unit))
}
