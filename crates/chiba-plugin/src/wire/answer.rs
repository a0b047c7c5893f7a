//! The results of the methods that the compiler calls.

use chiba_ir::Symbol;
use chiba_ir::cir::Origin;
use serde::{Deserialize, Serialize};

use super::value::{File, read_all, read_bytes, read_files, read_symbol, write_all, write_bytes, write_files};
use super::{Decoded, IrFormat, Json, Offered};
use crate::recording::Reply;
use crate::{Access, Error, Linked, Outcome, Remarks, TakeOver, Warning};

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    Decline,
    Rewrite,
    TakeOver,
    Error,
}

/// The fields of an error or a warning.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Report {
    #[serde(skip_serializing_if = "Option::is_none")]
    message: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    function: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    notes: Option<Vec<String>>,
}

impl Report {
    fn new(message: &str, function: Option<&Symbol>, origin: Option<Origin>, notes: &[String]) -> Self {
        let notes = (!notes.is_empty()).then(|| notes.to_vec());
        Self { message: Some(message.into()), function: function.map(ToString::to_string), origin, notes }
    }

    fn of_error(error: &Error) -> Self {
        Self::new(&error.message, error.function.as_ref(), error.origin, &error.notes)
    }

    /// A member may be named by its plain path, and an origin alone is in the first member.
    fn read_warning(self, members: &[Symbol]) -> Decoded<Warning> {
        let message = self.message.ok_or("an error or a warning needs a `message`")?;
        let function = match self.function {
            Some(text) => Some(match members.iter().find(|member| member.path.as_str() == text) {
                Some(member) => member.clone(),
                None => read_symbol(&text)?,
            }),
            None => self.origin.and(members.first().cloned()),
        };
        Ok(Warning { message, notes: self.notes.unwrap_or_default(), function, origin: self.origin })
    }

    fn read_error(self, members: &[Symbol]) -> Decoded<Error> {
        let Warning { message, notes, function, origin } = self.read_warning(members)?;
        Ok(Error { notes, function, origin, ..Error::new(message) })
    }
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(untagged, expecting = "a warning must be a string, or an object with a `message`")]
enum WarningForm {
    Plain(String),
    Placed(Report),
}

/// The result of `run`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(expecting = "an object with an `outcome`")]
pub struct Answer {
    outcome: Kind,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ir: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    artifacts: Option<Vec<File>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    calls: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    host: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    object: Option<String>,
    #[serde(flatten)]
    error: Report,
    #[serde(skip_serializing_if = "Option::is_none")]
    warnings: Option<Vec<WarningForm>>,
}

impl Answer {
    pub(crate) fn new(reply: &Reply, format: IrFormat) -> Self {
        let write = |it: &Warning| Report::new(&it.message, it.function.as_ref(), it.origin, &it.notes);
        let warnings: Vec<_> = reply.remarks.warnings.iter().map(write).map(WarningForm::Placed).collect();
        let decline = Self {
            outcome: Kind::Decline,
            reason: None,
            ir: None,
            artifacts: None,
            calls: None,
            host: None,
            object: None,
            error: Report::default(),
            warnings: (!warnings.is_empty()).then_some(warnings),
        };
        match &reply.outcome {
            Outcome::Decline => Self { reason: reply.remarks.reason.clone(), ..decline },
            Outcome::Rewrite(ir) => Self { outcome: Kind::Rewrite, ir: Some(format.write(ir)), ..decline },
            Outcome::Error(error) => Self { outcome: Kind::Error, error: Report::of_error(error), ..decline },
            Outcome::TakeOver(TakeOver { artifacts, calls, access }) => {
                let (host, object) = match access {
                    Access::None => (None, None),
                    Access::Host(ir) => (Some(format.write(ir)), None),
                    Access::Object(name) => (None, Some(name.clone())),
                };
                let (artifacts, calls) = (Some(write_files(artifacts)), Some(write_all(calls)));
                Self { outcome: Kind::TakeOver, artifacts, calls, host, object, ..decline }
            }
        }
    }

    /// Reads it as the answer for `unit`.
    pub fn read<U: Offered>(mut self, unit: &U) -> Decoded<(Outcome<U>, Remarks)> {
        let mut remarks = Remarks::default();
        for warning in self.warnings.take().unwrap_or_default() {
            remarks.warnings.push(match warning {
                WarningForm::Plain(message) => Warning::new(message),
                WarningForm::Placed(report) => report.read_warning(&unit.members())?,
            });
        }
        let outcome = match self.outcome {
            Kind::Decline => {
                remarks.reason = self.reason;
                Outcome::Decline
            }
            Kind::Rewrite => Outcome::Rewrite(read_field(&self.ir.ok_or("a rewrite needs `ir`")?, "the rewrite")?),
            Kind::TakeOver => Outcome::TakeOver(self.read_take_over()?),
            Kind::Error => Outcome::Error(self.error.read_error(&unit.members())?),
        };
        Ok((outcome, remarks))
    }

    fn read_take_over<U: Offered>(self) -> Decoded<TakeOver<U>> {
        let access = match (self.host, self.object) {
            (None, None) => Access::None,
            (Some(host), None) => Access::Host(read_field(&host, "the host code")?),
            (None, Some(name)) => Access::Object(name),
            (Some(_), Some(_)) => return Err("a take-over cannot have both `host` and `object`".into()),
        };
        let artifacts = read_files(self.artifacts.unwrap_or_default())?;
        Ok(TakeOver { artifacts, calls: read_all(&self.calls.unwrap_or_default(), read_symbol)?, access })
    }
}

fn read_field<U: Offered>(ir: &Json, what: &str) -> Decoded<U> {
    U::read(ir).map_err(|error| format!("{what} does not parse as IR: {error}"))
}

/// The result of `run-all`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(expecting = "an object with `outcomes`")]
pub struct Answers {
    pub outcomes: Vec<Answer>,
}

/// The result of `check-args`: an error as `run` would give it, or else consent.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(expecting = "an object")]
pub struct Verdict {
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<Failed>,
    #[serde(flatten)]
    error: Report,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Failed {
    Error,
}

impl Verdict {
    pub(crate) fn new(error: Option<&Error>) -> Self {
        error.map(|error| Self { outcome: Some(Failed::Error), error: Report::of_error(error) }).unwrap_or_default()
    }

    pub fn read(self) -> Decoded<Result<(), Error>> {
        match self.outcome {
            None => Ok(Ok(())),
            Some(Failed::Error) => self.error.read_error(&[]).map(Err),
        }
    }
}

/// The result of `link`.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(expecting = "an object")]
pub struct LinkAnswer {
    #[serde(flatten)]
    verdict: Verdict,
    #[serde(skip_serializing_if = "Option::is_none")]
    program: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    artifacts: Option<Vec<File>>,
}

impl LinkAnswer {
    pub(crate) fn new(result: &Result<Linked, Error>) -> Self {
        match result {
            Ok(Linked { program, artifacts }) => Self {
                program: program.as_deref().map(write_bytes),
                artifacts: Some(write_files(artifacts)),
                ..Self::default()
            },
            Err(error) => Self { verdict: Verdict::new(Some(error)), ..Self::default() },
        }
    }

    pub fn read(self) -> Decoded<Result<Linked, Error>> {
        if let Err(error) = self.verdict.read()? {
            return Ok(Err(error));
        }
        let program = self.program.map(|base64| read_bytes(&base64, "program")).transpose()?;
        Ok(Ok(Linked::new(program, read_files(self.artifacts.unwrap_or_default())?)))
    }
}
