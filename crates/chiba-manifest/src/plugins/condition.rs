//! The `when` of a plugin's table.

use super::Selection;
use crate::reader::{Node, Reader, Text};
use crate::{Error, ErrorKind};

#[derive(Debug, Clone, Default)]
pub(super) struct Condition {
    profile: Option<Text>,
    feature: Option<Text>,
    target: Option<Text>,
}

/// All that a build could select.
#[derive(Debug, Clone, Copy)]
pub struct Choices<'a> {
    pub targets: &'a [&'a str],
    /// `None` if some are not known.
    pub features: Option<&'a [&'a str]>,
}

impl Condition {
    const KEYS: [&str; 3] = ["profile", "feature", "target"];

    pub fn read(reader: &mut Reader, node: &Node<'_>) -> Option<Self> {
        let table = reader.record(node, &Self::KEYS)?;
        let [profile, feature, target] = Self::KEYS.map(|key| reader.text(table.get(key)?));
        Some(Self { profile, feature, target })
    }

    pub fn terms(&self) -> Vec<(&'static str, String)> {
        let values = [&self.profile, &self.feature, &self.target];
        Self::KEYS.into_iter().zip(values).filter_map(|(key, text)| Some((key, text.clone()?.value))).collect()
    }

    pub fn holds(&self, selection: Selection<'_>) -> bool {
        self.profile.as_ref().is_none_or(|profile| profile.value == selection.profile)
            && self.feature.as_ref().is_none_or(|feature| selection.features.contains(&feature.value))
            && self.target.as_ref().is_none_or(|target| selection.target.contains(&target.value.as_str()))
    }

    /// Why it can never hold. Any name may be a profile's.
    pub fn obstacles(&self, plugin: &str, choices: Choices<'_>) -> Vec<Error> {
        let terms = [("feature", &self.feature, choices.features), ("target", &self.target, Some(choices.targets))];
        let unknown = terms.into_iter().filter_map(|(key, text, known)| {
            let (Text { value, span }, known) = (text.as_ref()?, known?);
            let message = format!("the plugin `{plugin}` never runs, since there is no {key} `{value}`");
            let error = Error::new(ErrorKind::IdleCondition, message, span.clone());
            (!known.contains(&value.as_str())).then(|| error.suggesting(value, known))
        });
        unknown.collect()
    }
}
