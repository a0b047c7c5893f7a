//! A `version` that a plugin must meet.

use semver::{Version, VersionReq};

use super::Available;
use crate::reader::{Node, Reader, Text};
use crate::{Error, ErrorKind};

#[derive(Debug, Clone)]
pub(super) struct Requirement {
    versions: VersionReq,
    written: Text,
}

impl Requirement {
    pub fn read(reader: &mut Reader, node: &Node<'_>) -> Option<Self> {
        let written = reader.text(node)?;
        match VersionReq::parse(&written.value) {
            Ok(versions) => Some(Self { versions, written }),
            Err(fault) => {
                reader.invalid(format!("`{}` is not a version requirement: {fault}", written.value), written.span)
            }
        }
    }

    pub fn check(&self, plugin: &impl Available) -> Result<(), Error> {
        if Version::parse(plugin.version()).is_ok_and(|version| self.versions.matches(&version)) {
            return Ok(());
        }
        let message = format!("no version of plugin `{}` meets `{}`", plugin.name(), self.written.value);
        Err(Error::new(ErrorKind::PluginVersion, message, self.written.span.clone())
            .with_help(format!("it is available as {}", plugin.version())))
    }
}
