//! The requests that a plugin sends back while a call is open, from both sides.

use std::cell::RefCell;
use std::sync::Arc;

use chiba_ir::{Declarations, Field, Layout, Name, NamedType, Path, Signature, Symbol, Type, Variant, cir};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::value::{Members, read_all, read_symbol, read_type, read_unit, write_all};
use super::{Decoded, IrFormat, Json, Offered, RpcError, from_json, to_json};
use crate::{Callee, Context, Host};

const CALLEE: &str = "callee";
const SIGNATURE: &str = "signature";
const STATIC_TYPE: &str = "static-type";
const LAYOUT: &str = "layout";
const COMPILE: &str = "compile";

#[derive(Serialize, Deserialize)]
struct FunctionParams {
    function: String,
}

#[derive(Serialize, Deserialize)]
struct PathParams {
    path: Path,
}

#[derive(Serialize, Deserialize)]
struct TypeParams {
    r#type: String,
}

#[derive(Serialize, Deserialize)]
struct CompileParams {
    definition: String,
    #[serde(default)]
    type_args: Vec<String>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Status {
    Unit,
    TakenOver,
    #[default]
    #[serde(other)]
    Unavailable,
}

#[derive(Default, Serialize, Deserialize)]
struct CalleeResult {
    status: Status,
    #[serde(flatten, skip_deserializing)]
    members: Option<Members>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ir: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none", skip_deserializing)]
    facts: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    plugin: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct SignatureResult {
    params: Vec<String>,
    result: String,
}

#[derive(Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum LayoutResult {
    Record { fields: Vec<FieldResult> },
    Data { variants: Vec<VariantResult> },
}

#[derive(Serialize, Deserialize)]
struct FieldResult {
    name: Name,
    r#type: String,
}

#[derive(Serialize, Deserialize)]
struct VariantResult {
    name: Name,
    payload: Vec<String>,
}

#[derive(Serialize, Deserialize)]
struct CompileResult {
    #[serde(skip_serializing_if = "Option::is_none")]
    ir: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

/// Answers a plugin's request through `context`, which records it.
pub fn answer_question(method: &str, params: &Json, context: &Context<'_>, format: IrFormat) -> Result<Json, RpcError> {
    let function = || read_symbol(&from_json::<FunctionParams>(params)?.function);
    let result = match method {
        CALLEE => function().map(|function| write_callee(context.callee(&function), format)),
        SIGNATURE => function().map(|function| to_json(&context.signature(&function).map(write_signature))),
        STATIC_TYPE => {
            from_json(params).map(|PathParams { path }| to_json(&context.static_type(&path).map(|ty| ty.to_string())))
        }
        LAYOUT => from_json(params).and_then(|params| answer_layout(&params, context)),
        COMPILE => from_json(params).and_then(|params| answer_compile(&params, context, format)),
        _ => return Err(RpcError::method_not_found(method)),
    };
    result.map_err(RpcError::invalid_params)
}

fn write_callee(callee: Callee, format: IrFormat) -> Json {
    to_json(&match callee {
        Callee::Unit(unit) => CalleeResult {
            status: Status::Unit,
            members: Some(Members::new(&unit.members())),
            ir: Some(unit.ir(format)),
            facts: Some(unit.facts_json()),
            plugin: None,
        },
        Callee::TakenOver(name) => CalleeResult { status: Status::TakenOver, plugin: Some(name), ..Default::default() },
        Callee::Unavailable => CalleeResult::default(),
    })
}

fn write_signature(signature: Signature) -> SignatureResult {
    SignatureResult { params: write_all(&signature.params), result: signature.result.to_string() }
}

fn answer_layout(params: &TypeParams, context: &Context<'_>) -> Decoded<Json> {
    let layout = match read_type(&params.r#type)? {
        Type::Named(named) => context.layout(&named),
        _ => None,
    };
    let field = |it: &Field| FieldResult { name: it.name.clone(), r#type: it.ty.to_string() };
    let variant = |it: &Variant| VariantResult { name: it.name.clone(), payload: write_all(&it.payload) };
    Ok(to_json(&match layout.as_deref() {
        Some(Layout::Record(fields)) => Some(LayoutResult::Record { fields: fields.iter().map(field).collect() }),
        Some(Layout::Data(variants)) => Some(LayoutResult::Data { variants: variants.iter().map(variant).collect() }),
        _ => None,
    }))
}

fn answer_compile(params: &CompileParams, context: &Context<'_>, format: IrFormat) -> Decoded<Json> {
    Ok(to_json(&match context.compile(&params.definition, &read_all(&params.type_args, read_type)?) {
        Ok(function) => {
            let unit = cir::Unit::new(vec![Arc::unwrap_or_clone(function)]);
            CompileResult { ir: Some(unit.ir(format)), error: None }
        }
        Err(error) => CompileResult { ir: None, error: Some(error.message) },
    }))
}

/// Sends a request to the compiler, and waits for its result.
pub trait Asker {
    fn ask(&mut self, method: &str, params: &Json) -> Decoded<Json>;
}

/// The compiler, as a plugin in another process sees it.
pub struct RemoteHost<'a> {
    asker: RefCell<&'a mut dyn Asker>,
    failure: RefCell<Option<String>>,
}

impl<'a> RemoteHost<'a> {
    pub fn new(asker: &'a mut dyn Asker) -> Self {
        Self { asker: RefCell::new(asker), failure: RefCell::default() }
    }

    /// Fails if a question got no proper answer, since the plugin was then told that the thing does not exist.
    pub fn finish(self) -> Decoded<()> {
        self.failure.into_inner().map_or(Ok(()), Err)
    }

    fn ask<R: DeserializeOwned, T>(
        &self,
        method: &str,
        params: &impl Serialize,
        read: impl FnOnce(R) -> Decoded<T>,
    ) -> Option<T> {
        let result = self.asker.borrow_mut().ask(method, &to_json(params));
        let answer = result.and_then(|json| from_json::<Option<R>>(&json)?.map(read).transpose());
        answer.unwrap_or_else(|error| {
            self.failure.borrow_mut().get_or_insert(format!("its `{method}` request failed: {error}"));
            None
        })
    }
}

impl Declarations for RemoteHost<'_> {
    fn signature(&self, function: &Symbol) -> Option<Signature> {
        self.ask(SIGNATURE, &FunctionParams { function: function.to_string() }, |it: SignatureResult| {
            Ok(Signature::new(read_all(&it.params, read_type)?, read_type(&it.result)?))
        })
    }

    fn static_type(&self, path: &Path) -> Option<Type> {
        self.ask(STATIC_TYPE, &PathParams { path: path.clone() }, |text: String| read_type(&text))
    }

    fn layout(&self, ty: &NamedType) -> Option<Arc<Layout>> {
        let field = |it: FieldResult| Ok(Field::new(it.name, read_type(&it.r#type)?));
        let variant = |it: VariantResult| Ok(Variant::new(it.name, read_all(&it.payload, read_type)?));
        let read = |layout| match layout {
            LayoutResult::Record { fields } => {
                fields.into_iter().map(field).collect::<Decoded<_>>().map(Layout::Record)
            }
            LayoutResult::Data { variants } => {
                variants.into_iter().map(variant).collect::<Decoded<_>>().map(Layout::Data)
            }
        };
        self.ask(LAYOUT, &TypeParams { r#type: Type::Named(Arc::new(ty.clone())).to_string() }, read).map(Arc::new)
    }
}

impl Host for RemoteHost<'_> {
    fn callee(&self, function: &Symbol) -> Callee {
        let read = |it: CalleeResult| {
            Ok(match it.status {
                Status::Unit => Callee::Unit(Arc::new(read_unit(&it.ir.unwrap_or_default())?)),
                Status::TakenOver => Callee::TakenOver(it.plugin.unwrap_or_default()),
                Status::Unavailable => Callee::Unavailable,
            })
        };
        self.ask(CALLEE, &FunctionParams { function: function.to_string() }, read).unwrap_or(Callee::Unavailable)
    }

    fn compile(&self, definition: &str, type_args: &[Type]) -> Result<Arc<cir::Function>, String> {
        let params = CompileParams { definition: definition.into(), type_args: write_all(type_args) };
        let read = |it: CompileResult| match it.error {
            Some(error) => Ok(Err(error)),
            None => {
                let mut unit: cir::Unit = read_unit(&it.ir.unwrap_or_default())?;
                Ok(Ok(Arc::new(unit.functions.pop().ok_or("the unit is empty")?)))
            }
        };
        self.ask(COMPILE, &params, read).unwrap_or_else(|| Err("the compiler gave no answer".into()))
    }
}
