//! Machines with no loader, or with other devices, which `mock_loader.c` makes up.

use std::process::Command;

use crate::device::Program;
use crate::sandbox::{Ran, Sandbox, assert_has};

const LOADER: &str = "libvulkan.so.1";

const MAIN: &str = r#"
#[mp(gpu)]
def scale(a: Array[f32]): Array[f32] = Array.tabulate(a.len()) {|i| a[i] * 2.0 }
#[mp(gpu)]
def add(a: Array[f64], b: Array[f64]): Array[f64] = Array.tabulate(1) {|i| a[i] + b[i] }
def main(): () = {
    println("${scale([1.5])[0]} ${scale([1.0, 4.0])[1]}")
    println("${add([1.0], [0.25])[0]}")
}"#;
const FIRST_LINE: &str = "3.0 8.0\n";

struct Machine {
    program: Program,
    libraries: Sandbox,
}

impl Machine {
    fn with_mock() -> Option<Self> {
        let program = Program::build(MAIN)?;
        let libraries = Sandbox::new(&[("mock.c", include_str!("mock_loader.c"))]);
        let cc = |words: &str| {
            Ran::expect(Command::new("cc").args(words.split(' ')).current_dir(libraries.path("")).output().unwrap(), 0)
        };
        // The mock cannot ask for the real loader by the name that they share, so it gets another.
        cc("-shared -o libreal.so -xc /dev/null");
        cc(&format!("-shared -fPIC -o {LOADER} mock.c -L. -Wl,--no-as-needed -lreal -ldl"));
        libraries.link("link", cc(&format!("-print-file-name={LOADER}")).stdout.trim());
        libraries.rename("link", "libreal.so");
        Some(Self { program, libraries })
    }

    #[track_caller]
    fn run(&self, devices: &str, status: i32) -> Ran {
        let folder = self.libraries.path("");
        let folder = folder.to_str().unwrap();
        self.program.run(&[("LD_LIBRARY_PATH", folder), ("MOCK_DEVICES", devices), ("CHIBA_GPU_LOG", "1")], &[], status)
    }
}

#[test]
fn the_lack_of_a_loader_traps() {
    let Some(program) = Program::build(MAIN) else { return };
    // The search for a library ends at a file that is none.
    let stderr = Machine { program, libraries: Sandbox::new(&[(LOADER, "")]) }.run("", 101).stderr;
    assert_has(&stderr, &["trap: a GPU kernel needs the Vulkan loader", LOADER, ", in main.scale"]);
}

#[test]
fn the_lack_of_a_feature_traps_at_the_first_kernel_that_needs_it() {
    let Some(machine) = Machine::with_mock() else { return };
    for (devices, printed, message) in [
        ("", "", "needs a Vulkan 1.1 device, but there is none, in main.scale"),
        ("2-old 2-no-compute", "", "needs a Vulkan 1.1 device, but there is none, in main.scale"),
        ("2-no-i64", "", "device 2-no-i64 lacks 64-bit integers (shaderInt64), in main.scale"),
        ("2-no-f64", FIRST_LINE, "device 2-no-f64 lacks 64-bit floats (shaderFloat64), in main.add"),
        ("2-few-buffers", FIRST_LINE, "device 2-few-buffers binds 4 buffers, not 5, in main.add"),
    ] {
        let ran = machine.run(devices, 101);
        assert_has(&ran.stderr, &[message]);
        assert_eq!(ran.stdout, printed);
    }
}

#[test]
fn the_best_device_is_chosen_and_a_gpu_works_in_its_own_memory() {
    let Some(machine) = Machine::with_mock() else { return };
    for (devices, chosen, memory) in [
        ("4-software 1-integrated 2-discrete 2-second 3-virtual", "2-discrete", "device"),
        ("2-old 2-no-compute 2-no-i64 3-virtual 1-integrated 4-software", "1-integrated", "device"),
        ("4-software 3-virtual", "3-virtual", "device"),
        ("2-no-i64 4-software", "4-software", "host"),
    ] {
        let ran = machine.run(devices, 0);
        assert_eq!(ran.stdout, format!("{FIRST_LINE}1.25\n"));
        assert_has(&ran.stderr, &[&format!("kernels run on {chosen}\n")]);
        assert_eq!(ran.stderr.matches(&format!("bound {memory} memory")).count(), 4 + 4 + 5);
    }
}

#[test]
fn each_shader_is_made_once_with_the_float_controls_that_the_device_has() {
    let Some(machine) = Machine::with_mock() else { return };
    for (device, line) in [("2-discrete", "shader with float controls"), ("2-no-extensions", "plain shader")] {
        assert_eq!(machine.run(device, 0).stderr.matches(line).count(), 2);
    }
}
