//! A matrix product through Vulkan, beside the same function on the CPU. `kernel.chiba` times and compares them.

#[allow(dead_code, reason = "the tests of the command line use the rest")]
#[path = "../tests/cli/sandbox.rs"]
mod sandbox;

use std::process::Command;
use std::time::Duration;

use sandbox::{MANIFEST, Ran, Sandbox};

const PLUGIN: &str = "[[chiba.plugins.before-bir]]\nname = \"gpu-kernel\"\n";
const SIZES: [usize; 3] = [64, 256, 512];
const LATER_CALLS: usize = 7;

fn median(times: &[Duration]) -> Duration {
    let mut sorted = times.to_vec();
    sorted.sort();
    sorted[sorted.len() / 2]
}

fn main() {
    let manifest = [MANIFEST, PLUGIN].concat();
    let sandbox = Sandbox::new(&[("chiba.toml", &manifest), ("src/main.chiba", include_str!("kernel.chiba"))]);
    sandbox.chiba("build --release", 0);
    for size in SIZES {
        let mut command = Command::new(sandbox.path("target/native/release/app"));
        command.args([size, 1 + LATER_CALLS].map(|number| number.to_string())).env("CHIBA_GPU_LOG", "1");
        // With a cache of its own, each first call compiles the shader.
        command.env("XDG_CACHE_HOME", sandbox.path(&format!("../cache/{size}")));
        let ran = Ran::expect(command.output().unwrap(), 0);
        if size == SIZES[0] {
            print!("{}", ran.stderr);
        }
        let time = |nanoseconds: &str| Duration::from_nanos(nanoseconds.parse().unwrap());
        let rounds = ran.stdout.lines().map(|line| line.split_once(' ').unwrap());
        let (kernel, cpu): (Vec<_>, Vec<_>) = rounds.map(|(kernel, cpu)| (time(kernel), time(cpu))).unzip();
        let (first, later, cpu) = (kernel[0], median(&kernel[1..]), median(&cpu[1..]));
        println!("{size} × {size}: first call {first:.2?}, later calls {later:.2?}, CPU {cpu:.2?}");
    }
}
