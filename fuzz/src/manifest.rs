//! Any text, read as each kind of manifest, gives errors that lie in it or else a value that can be used.

use chiba_manifest::{Args, Available, Error, Hook, Lock, Manifest, PluginTables, Selection, SnapshotTable, Workspace};
use chiba_plugin::Plugin;
use chiba_plugin_process::Description;
use chiba_plugin_rewrite::{ConstFold, DomainRewrite, SimplifyCfg};

use crate::{Seeds, Verdict, samples};

const PATHS: [&str; 4] = ["src/main.chiba", "src/a/b c/é.chiba", ".hidden/x.py", ""];

pub fn run(text: &str) -> Verdict {
    let results = [package(text), workspace(text), lock(text)];
    for error in results.iter().filter_map(|result| result.as_ref().err()).flatten() {
        assert!(error.labels.iter().all(|label| text.get(label.span.clone()).is_some()), "{error:?}");
    }
    let description = Description::parse(text).map(|description| PATHS.map(|path| description.is_input(path)));
    for error in description.as_ref().err().into_iter().flatten() {
        assert!(text.get(error.span.clone()).is_some(), "{error:?}");
    }
    Verdict::accepted_if(description.is_ok() || results.iter().any(Result::is_ok))
}

fn package(text: &str) -> Result<(), Vec<Error>> {
    let manifest = Manifest::parse(text, "folder")?;
    _ = PATHS.map(|path| (manifest.sources.contains(path), manifest.sources.reaches_into(path)));
    // Each dependency is the package itself.
    let requests = Vec::from_iter(manifest.features.names().map(|feature| ("root", feature)));
    let features = chiba_manifest::unify_features("root", &requests, |_| &manifest);
    use_tables(&manifest.plugins, manifest.snapshot.as_ref(), &features["root"])?;
    let errors = manifest.check_features_of(|_| Some(&manifest));
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}

fn workspace(text: &str) -> Result<(), Vec<Error>> {
    let workspace = Workspace::parse(text)?;
    use_tables(&workspace.plugins, workspace.snapshot.as_ref(), &[])
}

fn lock(text: &str) -> Result<(), Vec<Error>> {
    let lock = Lock::parse(text)?;
    assert_eq!(Lock::parse(&lock.to_string()).ok(), Some(lock));
    Ok(())
}

fn use_tables(plugins: &PluginTables, snapshot: Option<&SnapshotTable>, features: &[String]) -> Result<(), Vec<Error>> {
    let catalog = [
        BuiltIn("const-fold", &ConstFold),
        BuiltIn("simplify-cfg", &SimplifyCfg),
        BuiltIn("domain-rewrite", &DomainRewrite),
    ];
    _ = snapshot.map(|snapshot| snapshot.covers("main.Point.length"));
    if let Some(chains) = &plugins.chains {
        chains.resolve(&catalog, Selection { profile: "dev", target: &["native"], features })?;
    }
    plugins.dependencies.iter().try_for_each(|dependency| dependency.check(&catalog[0])).map_err(|error| vec![error])
}

struct BuiltIn(&'static str, &'static dyn Plugin);

impl Available for BuiltIn {
    fn name(&self) -> &str {
        self.0
    }

    fn version(&self) -> &str {
        env!("CARGO_PKG_VERSION")
    }

    fn supports(&self, hook: Hook) -> bool {
        self.1.metadata().hooks.iter().any(|own| own.name() == hook.name())
    }

    fn needs_root(&self) -> bool {
        false
    }

    fn check_args(&self, args: &Args) -> Result<(), String> {
        self.1.check_args(args).map_err(|error| error.message)
    }
}

pub fn seeds() -> Seeds {
    let pin = "version = 1\n[[plugin]]\nname = 'a'\nmanifest = 'chiba.toml'\ngit = 'file:///a'\ntag = 'v1'\ncommit = ";
    let lock = vec![format!("{pin}'{}'\n", "a".repeat(40))];
    let files = samples::files(&["examples", "tests", "crates/chiba/templates"], ".toml");
    let tests = samples::raw_strings(&["crates/chiba-manifest/tests", "tests/cli"]);
    samples::into_seeds([lock, samples::doc_blocks("toml"), files, tests].concat())
}
