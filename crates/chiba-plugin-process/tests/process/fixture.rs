//! Plugin folders, and a compiler's side for them to talk to.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::thread::sleep;
use std::time::{Duration, Instant};

use chiba_ir::{Declarations, Field, Layout, NamedType, Signature, Symbol, Type, Variant, cir};
use chiba_plugin::recording::{Call, Ir, Reply};
use chiba_plugin::{Args, Build, Callee, Error, Host, Outcome, Plugin, Scope};
use chiba_plugin_process::{Code, Description, ProcessPlugin};
use tempfile::TempDir;

pub const HEADER: &str = "name = 'probe'\nversion = '1.0.0'\nhooks = ['before-bir', 'before-lir']\n";
pub const FORMATS: [&str; 2] = ["ir-format = 'text'", "ir-format = 'json'"];
/// For a shell plugin: answers `hello`.
pub const HELLO: &str = r#"read -r line; echo '{"jsonrpc":"2.0","id":1,"result":{"protocol":1}}'"#;

const PYTHON_LOOP: &str = r#"
def send(**message): print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)
def ask(method, **params):
    send(id="q", method=method, params=params)
    reply = json.loads(sys.stdin.readline())
    return reply["result"] if "result" in reply else reply["error"]["code"]
def say(value): return {"outcome": "decline", "reason": json.dumps(value)}
def hello(p): return {"protocol": 1}
while line := sys.stdin.readline():
    request = json.loads(line)
    handler = globals().get(request["method"].replace("-", "_"))
    if handler: send(id=request["id"], result=handler(request["params"]))
    else: send(id=request["id"], error={"code": -32601, "message": "no such method"})
"#;

pub struct Fixture {
    pub plugin: ProcessPlugin,
    pub folder: TempDir,
}

impl Fixture {
    pub fn new(keys: &str, script: &str) -> Self {
        let folder = TempDir::new().unwrap();
        write(folder.path(), "script", script);
        let description = Description::parse(&format!("{HEADER}{keys}")).unwrap();
        let code = Code::read(folder.path(), &description).unwrap();
        Self { plugin: ProcessPlugin::new(folder.path().into(), description, code), folder }
    }

    /// `methods` defines a function for each method that the plugin knows.
    pub fn python(keys: &str, methods: &str) -> Self {
        let script = format!("import json, os, sys\n{methods}\n{PYTHON_LOOP}");
        Self::new(&format!("command = ['python3', '-S', 'script']\n{keys}"), &script)
    }

    pub fn shell(script: &str) -> Self {
        Self::new("command = ['sh', 'script']", script)
    }

    pub fn call(&self, units: &[Ir], host: &dyn Host) -> Vec<Reply> {
        call(self.plugin.metadata().scope, units).make(&self.plugin, host)
    }

    pub fn run(&self, unit: Ir) -> Reply {
        self.call(&[unit], &Compiler::default()).remove(0)
    }

    /// What the plugin gave to `say`.
    pub fn said(&self, unit: Ir) -> serde_json::Value {
        said(&self.run(unit))
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.path().join(name)).unwrap_or_default()
    }
}

pub fn call(scope: Scope, units: &[Ir]) -> Call {
    let build = Build::new("app".into(), "triple".into(), "dev".into(), Vec::new());
    Call { scope, args: Args::new(), units: units.iter().map(|unit| (unit.clone(), build.clone())).collect() }
}

pub fn said(reply: &Reply) -> serde_json::Value {
    serde_json::from_str(reply.remarks.reason.as_ref().unwrap_or_else(|| panic!("{reply:?}"))).unwrap()
}

pub fn error_of(reply: Reply) -> Error {
    match reply.outcome {
        Outcome::Error(error) => error,
        outcome => panic!("expected an error, got {outcome:?}"),
    }
}

pub fn write(folder: &Path, name: &str, text: &str) {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

pub fn cir(text: &str) -> Ir {
    Ir::Cir(Arc::new(text.parse().unwrap()))
}

pub fn constant(value: u64) -> Ir {
    cir(&format!("fn main.f(): u64 = {value}u64"))
}

pub fn bir_constant(value: u64) -> Ir {
    let text = format!("fn main.f(): u64 {{ b0: %0: u64 = const {value} return %0 }}");
    Ir::Bir(Arc::new(text.parse().unwrap()))
}

/// A unit that does not fit in a pipe.
pub fn huge() -> Ir {
    cir(&format!("fn main.f(): String = \"{}\"", "x".repeat(300_000)))
}

pub fn wait_until(what: &str, condition: impl Fn() -> bool) {
    let started = Instant::now();
    while !condition() {
        assert!(started.elapsed() < Duration::from_secs(60), "gave up waiting until {what}");
        sleep(Duration::from_millis(5));
    }
}

/// Waits for each of the processes that `ids` lists to end.
pub fn assert_gone(ids: &str) {
    assert!(!ids.trim().is_empty());
    for id in ids.split_whitespace() {
        let is_gone = || fs::read_to_string(format!("/proc/{id}/stat")).map_or(true, |stat| stat.contains(") Z "));
        wait_until("the process is gone", is_gone);
    }
}

/// Knows a few definitions.
pub struct Compiler<'a> {
    pub limit: Duration,
    pub is_cancelled: &'a dyn Fn() -> bool,
    pub on_callee: &'a dyn Fn(),
}

impl Default for Compiler<'_> {
    fn default() -> Self {
        Self { limit: Duration::from_secs(120), is_cancelled: &|| false, on_callee: &|| {} }
    }
}

impl Declarations for Compiler<'_> {
    fn signature(&self, function: &Symbol) -> Option<Signature> {
        (function.path.as_str() == "main.id").then(|| Signature::new(function.type_args.to_vec(), Type::Bool))
    }

    fn static_type(&self, path: &chiba_ir::Path) -> Option<Type> {
        (path.as_str() == "main.NAME").then_some(Type::String)
    }

    fn layout(&self, ty: &NamedType) -> Option<Arc<Layout>> {
        Some(Arc::new(match ty.path.as_str() {
            "main.Point" => Layout::Record(vec![Field::new("x".into(), Type::Rune)]),
            "main.Box" => Layout::Data(vec![Variant::new("Full".into(), ty.args.clone())]),
            _ => return None,
        }))
    }
}

impl Host for Compiler<'_> {
    fn callee(&self, function: &Symbol) -> Callee {
        (self.on_callee)();
        match function.path.as_str() {
            "main.g" => Callee::Unit(Arc::new("fn main.f(): u64 = 7u64".parse().unwrap())),
            "main.kernel" => Callee::TakenOver("gpu".into()),
            _ => Callee::Unavailable,
        }
    }

    fn compile(&self, definition: &str, type_args: &[Type]) -> Result<Arc<cir::Function>, String> {
        let mut unit: cir::Unit = definition.parse().map_err(|_| format!("wrong at {}", type_args[0]))?;
        Ok(Arc::new(unit.functions.remove(0)))
    }

    fn time_left(&self) -> Duration {
        self.limit
    }

    fn is_cancelled(&self) -> bool {
        (self.is_cancelled)()
    }
}
