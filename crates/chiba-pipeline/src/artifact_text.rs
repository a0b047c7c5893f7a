//! An artifact as text that people can review.

use chiba_plugin::{Artifact, Plugin};

pub(crate) fn artifact_text(_plugin: &dyn Plugin, artifact: &Artifact) -> String {
    String::from_utf8_lossy(&artifact.bytes).into_owned()
}
