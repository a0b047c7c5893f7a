//! One `[[chiba.plugins.HOOK]]` table.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::Value;

use super::condition::Condition;
use super::order::DEFAULT_PATH;
use super::requirement::Requirement;
use super::{Args, Available, Chains, Enabled, Hook, LeftOut, Selection};
use crate::reader::{Node, Reader, Text};
use crate::{Error, ErrorKind, Span};

pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

#[derive(Debug, Clone)]
pub(super) struct Entry {
    pub hook: Hook,
    pub name: Text,
    version: Option<Requirement>,
    args: Option<WrittenArgs>,
    profile_args: BTreeMap<String, WrittenArgs>,
    pub when: Condition,
    timeout: Duration,
}

#[derive(Debug, Clone)]
struct WrittenArgs {
    values: Args,
    span: Span,
}

impl Entry {
    pub fn read(reader: &mut Reader, node: &Node<'_>, hook: Hook) -> Option<Self> {
        let table = reader.record(node, &["name", "version", "args", "profile", "when", "timeout-ms"])?;
        Some(Self {
            hook,
            version: table.get("version").and_then(|node| Requirement::read(reader, node)),
            args: table.get("args").and_then(|node| WrittenArgs::read(reader, node)),
            profile_args: table.get("profile").and_then(|node| read_profiles(reader, node)).unwrap_or_default(),
            when: table.get("when").and_then(|node| Condition::read(reader, node)).unwrap_or_default(),
            timeout: table.get("timeout-ms").and_then(|node| read_timeout(reader, node)).unwrap_or(DEFAULT_TIMEOUT),
            name: reader.required_text(node, table, "name")?,
        })
    }

    /// Adds the plugin to its hook's chain, or to those that `when` rules out.
    pub fn resolve<'a, P: Available>(
        &self,
        catalog: &'a [P],
        selection: Selection<'_>,
        chains: &mut Chains<'a, P>,
    ) -> Result<(), Error> {
        let plugin = self.find(catalog)?;
        self.check_hook(plugin)?;
        if !self.when.holds(selection) {
            chains.left_out.push(LeftOut { plugin, hook: self.hook, when: self.when.terms() });
            return Ok(());
        }
        let args = self.checked_args(plugin, selection.profile)?;
        let chain = match self.hook {
            Hook::BeforeBir => &mut chains.before_bir,
            Hook::BeforeLir => &mut chains.before_lir,
        };
        chain.push(Enabled { plugin, args, timeout: self.timeout, span: self.name.span.clone() });
        Ok(())
    }

    fn find<'a, P: Available>(&self, catalog: &'a [P]) -> Result<&'a P, Error> {
        let plugin = catalog.iter().find(|plugin| plugin.name() == self.name.value);
        let plugin = plugin.ok_or_else(|| unknown_plugin(&self.name, catalog))?;
        self.version.as_ref().map_or(Ok(()), |version| version.check(plugin)).map(|()| plugin)
    }

    fn check_hook(&self, plugin: &impl Available) -> Result<(), Error> {
        if plugin.supports(self.hook) {
            return Ok(());
        }
        let message = format!("plugin `{}` does not support the hook `{}`", self.name.value, self.hook.name());
        let supported = Hook::ALL.into_iter().find(|&hook| plugin.supports(hook));
        let help = supported.map(|hook| format!("enable it under `[[chiba.plugins.{}]]`", hook.name()));
        Err(Error { help, ..Error::new(ErrorKind::WrongHook, message, self.name.span.clone()) })
    }

    fn checked_args(&self, plugin: &impl Available, profile: &str) -> Result<Args, Error> {
        let base = self.args.as_ref().map(|args| args.values.clone()).unwrap_or_default();
        let overlay = self.profile_args.get(profile);
        let mut merged = base.clone();
        if let Some(overlay) = overlay {
            merge(&mut merged, &overlay.values);
        }
        let Err(fault) = plugin.check_args(&merged) else { return Ok(merged) };
        // The profile's arguments are to blame unless the same fault is there without them.
        let overlay = overlay.filter(|_| plugin.check_args(&base).err().as_ref() != Some(&fault));
        let span = overlay.or(self.args.as_ref()).map_or(&self.name.span, |args| &args.span);
        let message = format!("bad arguments for plugin `{}`: {fault}", self.name.value);
        Err(Error::new(ErrorKind::PluginArgs, message, span.clone()))
    }
}

pub(super) fn unknown_plugin(name: &Text, catalog: &[impl Available]) -> Error {
    let error = Error::new(ErrorKind::UnknownPlugin, format!("unknown plugin `{}`", name.value), name.span.clone());
    if name.value == DEFAULT_PATH {
        return error.with_help("this names the default path, and belongs only at the end of `order`");
    }
    let mut known: Vec<_> = catalog.iter().map(Available::name).collect();
    known.sort_unstable();
    error.suggesting(&name.value, &known)
}

/// Tables merge key by key, at any depth; any other value is replaced.
fn merge(base: &mut Args, overlay: &Args) {
    for (key, value) in overlay {
        match (base.get_mut(key), value) {
            (Some(Value::Object(base)), Value::Object(overlay)) => merge(base, overlay),
            _ => _ = base.insert(key.clone(), value.clone()),
        }
    }
}

fn read_profiles(reader: &mut Reader, node: &Node<'_>) -> Option<BTreeMap<String, WrittenArgs>> {
    let profiles = reader.table(node)?.iter().filter_map(|(name, node)| {
        let args = reader.record(node, &["args"])?.get("args")?;
        Some((name.get_ref().to_string(), WrittenArgs::read(reader, args)?))
    });
    Some(profiles.collect())
}

fn read_timeout(reader: &mut Reader, node: &Node<'_>) -> Option<Duration> {
    match u64::try_from(reader.integer(node)?) {
        Ok(milliseconds @ 1..) => Some(Duration::from_millis(milliseconds)),
        _ => reader.invalid("`timeout-ms` must be at least 1", node.span()),
    }
}

impl WrittenArgs {
    fn read(reader: &mut Reader, node: &Node<'_>) -> Option<Self> {
        Some(Self { values: reader.json_object(node)?, span: node.span() })
    }
}
