//! Building a program with the plugin, and running it under the validation layers.

use std::path::Path;
use std::process::Command;

use crate::sandbox::{EXECUTABLE, MANIFEST, Ran, Sandbox, skip};

const PLUGIN: &str = "[[chiba.plugins.before-bir]]\nname = \"gpu-kernel\"\n";
const SHADERS: &str = "target/native/dev/plugins/gpu-kernel";

pub fn package(main: &str) -> Sandbox {
    Sandbox::new(&[("chiba.toml", &[MANIFEST, PLUGIN].concat()), ("src/main.chiba", main)])
}

pub fn has_vulkan() -> bool {
    let folder = Path::new("/usr/share/vulkan");
    let is_complete = folder.join("icd.d").read_dir().is_ok_and(|mut drivers| drivers.next().is_some())
        && folder.join("explicit_layer.d/VkLayer_khronos_validation.json").exists()
        && Command::new("spirv-val").arg("--version").output().is_ok();
    if !is_complete {
        skip("it needs a Vulkan driver, spirv-val and the validation layers");
    }
    is_complete
}

/// A built program, whose shaders are valid.
pub struct Program(Sandbox);

impl Program {
    /// Gives nothing if the test must be skipped.
    #[track_caller]
    pub fn build(main: &str) -> Option<Self> {
        let sandbox = has_vulkan().then(|| package(main))?;
        sandbox.chiba("build --check-memory", 0);
        let shaders = sandbox.list(SHADERS);
        assert_eq!(shaders.len(), main.matches("#[mp(gpu)]").count());
        for shader in shaders {
            let mut command = Command::new("spirv-val");
            command.args(["--target-env", "vulkan1.1"]).arg(sandbox.path(SHADERS).join(shader));
            Ran::expect(command.output().unwrap(), 0);
        }
        Some(Self(sandbox))
    }

    pub fn shader(&self, name: &str) -> Vec<u32> {
        self.0.read(&format!("{SHADERS}/{name}")).as_chunks().0.iter().copied().map(u32::from_le_bytes).collect()
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(self.0.path(EXECUTABLE));
        command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation").env("XDG_CACHE_HOME", self.0.path("../cache"));
        command.env("VK_LAYER_ENABLES", "VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT");
        command
    }

    #[track_caller]
    pub fn run(&self, variables: &[(&str, &str)], args: &[&str], status: i32) -> Ran {
        let ran = Ran::expect(self.command().envs(variables.iter().copied()).args(args).output().unwrap(), status);
        assert!(
            !ran.stdout.contains("Validation") && !ran.stderr.contains("Validation"),
            "{}{}",
            ran.stdout,
            ran.stderr
        );
        ran
    }
}

pub fn on_cpu(main: &str) -> Program {
    let sandbox = Sandbox::package(main);
    sandbox.chiba("build", 0);
    Program(sandbox)
}

/// The program prints the same through Vulkan, with and without staging, as on the CPU.
#[track_caller]
pub fn check(main: &str) {
    let Some(program) = Program::build(main) else { return };
    let expected = on_cpu(main).run(&[], &[], 0).stdout;
    assert_ne!(expected, "");
    for variables in [&[][..], &[("CHIBA_GPU_STAGING", "1")]] {
        let printed = program.run(variables, &[], 0).stdout;
        printed.lines().zip(expected.lines()).for_each(|(printed, expected)| assert_eq!(printed, expected, "{main}"));
        assert_eq!(printed.len(), expected.len());
    }
}

/// Prints an array on one line.
pub const SHOW: &str = r#"def show[T](items: Array[T]): () = println(items.fold("|", (line, it) => "${line} ${it}"))"#;
