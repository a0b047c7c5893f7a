//! The `[profile.NAME]` tables.

use std::collections::BTreeMap;

use crate::reader::{Node, Reader};
use crate::{Error, ErrorKind};

/// How a profile compiles.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum BaseProfile {
    #[default]
    Dev,
    Release,
}

impl BaseProfile {
    const ALL: [Self; 2] = [Self::Dev, Self::Release];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Dev => "dev",
            Self::Release => "release",
        }
    }

    fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|base| base.name() == name)
    }
}

#[derive(Debug, Clone, Default)]
pub struct Profiles(BTreeMap<String, BaseProfile>);

impl Profiles {
    pub(crate) fn read(reader: &mut Reader, node: Option<&Node<'_>>) -> Self {
        let tables = node.and_then(|node| reader.table(node)).into_iter().flatten();
        let bases = tables.filter_map(|(name, node)| {
            let name = name.get_ref().to_string();
            read_base(reader, &name, node).map(|base| (name, base))
        });
        Self(bases.collect())
    }

    /// Those that are built in or given a base here.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(String::as_str).chain(BaseProfile::ALL.map(BaseProfile::name))
    }

    /// Nothing if `profile` is neither built in nor given a base here.
    pub fn base_of(&self, profile: &str) -> Option<BaseProfile> {
        BaseProfile::named(profile).or_else(|| self.0.get(profile).copied())
    }
}

fn read_base(reader: &mut Reader, profile: &str, node: &Node<'_>) -> Option<BaseProfile> {
    let node = reader.record(node, &["inherits"])?.get("inherits")?;
    let inherits = reader.text(node)?;
    if BaseProfile::named(profile).is_some() {
        return reader.invalid(format!("the profile `{profile}` is built in, and inherits from none"), inherits.span);
    }
    let base = BaseProfile::named(&inherits.value);
    if base.is_none() {
        let message = format!("a profile cannot inherit from `{}`", inherits.value);
        let error = Error::new(ErrorKind::InvalidValue, message, inherits.span);
        reader.errors.push(error.suggesting(&inherits.value, &BaseProfile::ALL.map(BaseProfile::name)));
    }
    base
}
