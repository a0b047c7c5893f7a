//! The parameters of the methods that the compiler calls.

use std::sync::Arc;
use std::time::Duration;

use chiba_ir::{Symbol, bir, cir};
use serde::{Deserialize, Serialize};

use super::value::{File, Members, read_files, read_ir, read_symbol, read_unit, write_files};
use super::{Decoded, IrFormat, Json, PROTOCOL, to_json};
use crate::recording::{Call, Ir};
use crate::{Args, Build, Hook, LinkRequest, LinkUnit, Scope};

/// The parameters of `hello`, and its result.
#[derive(Debug, Serialize, Deserialize)]
pub struct Hello {
    pub protocol: serde_json::Value,
    #[serde(skip_serializing_if = "Option::is_none", skip_deserializing)]
    ir: Option<u32>,
}

impl Hello {
    pub fn params() -> Self {
        Self { protocol: PROTOCOL.into(), ir: Some(chiba_ir::VERSION) }
    }

    pub fn result() -> Self {
        Self { protocol: PROTOCOL.into(), ir: None }
    }
}

/// A unit of either layer, as a plugin is offered it.
pub trait Offered: Sized {
    const HOOK: Hook;

    fn members(&self) -> Vec<Symbol>;

    fn ir(&self, format: IrFormat) -> Json;

    fn facts_json(&self) -> Json;

    fn read(ir: &Json) -> Decoded<Self>;
}

impl Offered for cir::Unit {
    const HOOK: Hook = Hook::BeforeBir;

    fn members(&self) -> Vec<Symbol> {
        sorted(self.functions.iter().map(|function| &function.symbol))
    }

    fn ir(&self, format: IrFormat) -> Json {
        format.write_unit(self)
    }

    fn facts_json(&self) -> Json {
        to_json(&self.facts())
    }

    fn read(ir: &Json) -> Decoded<Self> {
        read_unit(ir)
    }
}

impl Offered for bir::Unit {
    const HOOK: Hook = Hook::BeforeLir;

    fn members(&self) -> Vec<Symbol> {
        let public = self.functions.iter().filter(|function| function.linkage == bir::Linkage::Public);
        sorted(public.map(|function| &function.symbol))
    }

    fn ir(&self, format: IrFormat) -> Json {
        format.write_unit(self)
    }

    fn facts_json(&self) -> Json {
        to_json(&self.metadata())
    }

    fn read(ir: &Json) -> Decoded<Self> {
        read_unit(ir)
    }
}

fn sorted<'a>(symbols: impl Iterator<Item = &'a Symbol>) -> Vec<Symbol> {
    let mut symbols: Vec<_> = symbols.cloned().collect();
    symbols.sort();
    symbols
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Run {
    hook: Hook,
    #[serde(flatten, skip_deserializing)]
    members: Members,
    ir: Json,
    #[serde(skip_deserializing)]
    facts: Json,
    build: Build,
    args: Args,
}

impl Run {
    pub fn new<U: Offered>(unit: &U, build: &Build, args: &Args, format: IrFormat) -> Self {
        let WideUnit { members, ir, facts, build } = WideUnit::new(unit, build, format);
        Self { hook: U::HOOK, members, ir, facts, build, args: args.clone() }
    }

    /// The call, and the format in which it came.
    pub(crate) fn read(self) -> Decoded<(Call, IrFormat)> {
        let units = vec![(read_ir(&self.ir, self.hook)?, self.build)];
        Ok((Call { scope: Scope::Scc, args: self.args, units }, IrFormat::of(&self.ir)))
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct WideUnit {
    #[serde(flatten, skip_deserializing)]
    members: Members,
    ir: Json,
    #[serde(skip_deserializing)]
    facts: Json,
    build: Build,
}

impl WideUnit {
    fn new(unit: &impl Offered, build: &Build, format: IrFormat) -> Self {
        let members = Members::new(&unit.members());
        Self { members, ir: unit.ir(format), facts: unit.facts_json(), build: build.clone() }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct RunAll {
    hook: Hook,
    scope: Scope,
    units: Vec<WideUnit>,
    args: Args,
}

impl RunAll {
    pub fn new<U: Offered>(units: &[(&U, &Build)], scope: Scope, args: &Args, format: IrFormat) -> Self {
        let units = units.iter().map(|(unit, build)| WideUnit::new(*unit, build, format)).collect();
        Self { hook: U::HOOK, scope, units, args: args.clone() }
    }

    /// The call, and the format in which it came.
    pub(crate) fn read(self) -> Decoded<(Call, IrFormat)> {
        let format = self.units.first().map(|unit| IrFormat::of(&unit.ir)).unwrap_or_default();
        let read = |unit: WideUnit| Ok((read_ir(&unit.ir, self.hook)?, unit.build));
        let units = self.units.into_iter().map(read).collect::<Decoded<Vec<(Ir, Build)>>>()?;
        Ok((Call { scope: self.scope, args: self.args, units }, format))
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct CheckArgs {
    pub args: Args,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Link {
    build: Build,
    args: Args,
    timeout_ms: u32,
    units: Vec<TakenUnit>,
    entry: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct TakenUnit {
    #[serde(flatten)]
    members: Members,
    artifacts: Vec<File>,
}

impl Link {
    pub fn new(request: &LinkRequest) -> Self {
        let write = |it: &LinkUnit| TakenUnit { members: Members::new(&it.scc), artifacts: write_files(&it.artifacts) };
        Self {
            build: request.build.clone(),
            args: request.args.clone(),
            timeout_ms: request.timeout.as_millis().try_into().unwrap_or(u32::MAX),
            units: request.units.iter().map(|unit| write(unit)).collect(),
            entry: request.entry.as_ref().map(ToString::to_string),
        }
    }

    pub(crate) fn read(self) -> Decoded<LinkRequest> {
        let read = |unit: TakenUnit| Ok(Arc::new(LinkUnit::new(unit.members.read()?, read_files(unit.artifacts)?)));
        let units = self.units.into_iter().map(read).collect::<Decoded<_>>()?;
        let entry = self.entry.as_deref().map(read_symbol).transpose()?;
        Ok(LinkRequest::new(self.build, self.args, Duration::from_millis(self.timeout_ms.into()), units, entry))
    }
}
