//! How a command ends.

use std::process::ExitCode;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Success,
    WrongInput,
    WrongUsage,
    Bug,
    /// That of the program that `run` started.
    Program(u8),
}

impl From<Status> for ExitCode {
    fn from(status: Status) -> Self {
        Self::from(match status {
            Status::Success => 0,
            Status::WrongInput => 1,
            Status::WrongUsage => 2,
            Status::Bug => 70,
            Status::Program(code) => code,
        })
    }
}
