//! `chiba.workspace.toml`.

use crate::reader::{self, Reader, Table, Text};
use crate::{Error, ErrorKind, PluginTables, Profiles, SnapshotTable};

#[derive(Debug, Clone)]
pub struct Workspace {
    /// Their folders, relative to the workspace's.
    pub members: Vec<Text>,
    pub profiles: Profiles,
    pub plugins: PluginTables,
    pub snapshot: Option<SnapshotTable>,
}

impl Workspace {
    pub fn parse(text: &str) -> Result<Self, Vec<Error>> {
        let workspace =
            reader::read_document(text, &["workspace", "profile", "plugins", "chiba"], |reader, document| Self {
                members: read_members(reader, document),
                profiles: Profiles::read(reader, document.get("profile")),
                plugins: PluginTables::read(reader, document),
                snapshot: SnapshotTable::read(reader, document),
            })?;
        if workspace.members.is_empty() {
            let error = Error::new(ErrorKind::MissingKey, "the workspace has no members", 0..0);
            return Err(vec![error.with_help("list each as a `[[workspace.members]]` table with a `path`")]);
        }
        Ok(workspace)
    }
}

fn read_members(reader: &mut Reader, document: &Table<'_>) -> Vec<Text> {
    let Some(table) = document.get("workspace").and_then(|node| reader.record(node, &["members"])) else {
        return Vec::new();
    };
    let members = reader.tables(table, "members", "workspace.members").iter().filter_map(|node| {
        let member = reader.record(node, &["path"])?;
        reader.required_text(node, member, "path")
    });
    members.collect()
}
