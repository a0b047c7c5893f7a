//! The target and the profile, for a command that builds several of them.

use clap::parser::ValueSource;
use clap::{ArgMatches, Args, Command, FromArgMatches};

use super::{Options, Target};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Variant {
    pub target: Target,
    pub profile: String,
}

impl Options {
    pub fn variant(&self) -> Variant {
        Variant { target: self.target, profile: self.profile().to_owned() }
    }

    pub fn set_variant(&mut self, variant: &Variant) {
        (self.target, self.profile) = (variant.target, Some(variant.profile.clone()));
    }
}

/// Which of the two the command line names, rather than leaving to its default. It adds no option.
#[derive(Debug, Clone, Copy)]
pub struct Named {
    pub target: bool,
    pub profile: bool,
}

impl FromArgMatches for Named {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let is_named = |id| matches.value_source(id) == Some(ValueSource::CommandLine);
        Ok(Self { target: is_named("target"), profile: is_named("profile") || is_named("release") })
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|named| *self = named)
    }
}

impl Args for Named {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
