//! `examples/darkroom` on each target, held to pixels that are worked out here.

use std::fs;
use std::path::Path;

use crate::device::has_vulkan;
use crate::sandbox::{Ran, Sandbox, assert_has};

const WIDTH: i32 = 9;
const HEIGHT: i32 = 7;

/// Reaches every kernel.
const RECIPE: &str = r#"
let photo = load("in.ppm")
def keep(image, name) = image | save(name + ".ppm")
photo | denoise | keep("denoise")
photo | edges | keep("edges")
photo | blur($1) | keep("blur")
photo | levels(20, 200, 2) | keep("levels")
photo | sepia | keep("sepia")
photo | rotate(-90) | save("turned.png")
photo | difference(load("turned.png") | rotate | mirror) | keep("difference")
checker(8, 6, 2) | resize(1, 1) | info
mandelbrot(7, 1, 0, 0, 3 / 7) | threshold(1) | saturate(0) | threshold(1) | show
"#;

/// The red, green or blue of the input, whose border repeats outwards.
fn input(x: i32, y: i32, channel: i32) -> f64 {
    let (x, y) = (x.clamp(0, WIDTH - 1), y.clamp(0, HEIGHT - 1));
    f64::from((x * x * 7 + y * 31 + x * y * channel * 13 + channel * 90) % 256)
}

fn samples(width: i32, height: i32, sample: impl Fn(i32, i32, i32) -> f64) -> Vec<u8> {
    (0..width * height * 3).map(|i| sample(i / 3 % width, i / 3 / width, i % 3).round() as u8).collect()
}

fn ppm(sample: impl Fn(i32, i32, i32) -> f64) -> Vec<u8> {
    [format!("P6\n{WIDTH} {HEIGHT}\n255\n").into_bytes(), samples(WIDTH, HEIGHT, sample)].concat()
}

/// The offsets of a square around a pixel.
fn square(reach: i32) -> impl Iterator<Item = (i32, i32)> + Clone {
    (-reach..=reach).flat_map(move |dy| (-reach..=reach).map(move |dx| (dx, dy)))
}

fn median(x: i32, y: i32, channel: i32) -> f64 {
    let mut near: Vec<f64> = square(1).map(|(dx, dy)| input(x + dx, y + dy, channel)).collect();
    near.sort_by(f64::total_cmp);
    near[4]
}

fn weighted(x: i32, y: i32, channel: i32, reach: i32, weight: impl Fn(f64, f64) -> f64) -> f64 {
    square(reach).map(|(dx, dy)| weight(dx.into(), dy.into()) * input(x + dx, y + dy, channel)).sum()
}

fn sobel(x: i32, y: i32, channel: i32) -> f64 {
    let across = weighted(x, y, channel, 1, |dx, dy| dx * (2.0 - dy.abs()));
    let down = weighted(x, y, channel, 1, |dx, dy| dy * (2.0 - dx.abs()));
    (across * across + down * down).sqrt().floor() / 4.0
}

fn gaussian(x: i32, y: i32, channel: i32) -> f64 {
    let variance = 1.5 * 1.5;
    weighted(x, y, channel, 6, |dx, dy| {
        (-(dx * dx + dy * dy) / (2.0 * variance)).exp() / (std::f64::consts::TAU * variance)
    })
}

fn levels(x: i32, y: i32, channel: i32) -> f64 {
    ((input(x, y, channel) - 20.0) * 255.0 / 180.0).clamp(0.0, 255.0).round().sqrt() * 255f64.sqrt()
}

fn sepia(x: i32, y: i32, channel: i32) -> f64 {
    let row = [[393.0, 769.0, 189.0], [349.0, 686.0, 168.0], [272.0, 534.0, 131.0]][channel as usize];
    (0..).zip(row).map(|(from, share)| share * input(x, y, from)).sum::<f64>() / 1000.0
}

/// The samples of a PNG file of RGB with one `IDAT`.
fn decode(png: &[u8], width: i32) -> Vec<u8> {
    let rows = miniz_oxide::inflate::decompress_to_vec_zlib(&png[41..png.len() - 16]).unwrap();
    let stride = width as usize * 3;
    let mut bytes: Vec<u8> = Vec::new();
    for row in rows.chunks(stride + 1) {
        for (x, byte) in row[1..].iter().enumerate() {
            let back = |count| bytes.len().checked_sub(count).map_or(0, |at| i32::from(bytes[at]));
            let (left, corner) = if x < 3 { (0, 0) } else { (back(3), back(stride + 3)) };
            let above = back(stride);
            let paeth = [left, above, corner].into_iter().min_by_key(|it| (left + above - corner - it).abs()).unwrap();
            bytes.push(byte.wrapping_add([0, left, above, (left + above) / 2, paeth][usize::from(row[0])] as u8));
        }
    }
    bytes
}

fn workspace() -> Sandbox {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/darkroom");
    let sandbox = Sandbox::new(&[("test.recipe", RECIPE)]);
    sandbox.copy_from(&example);
    sandbox.write("in.ppm", ppm(input));
    sandbox
}

/// Runs the recipe, checks all that it makes, and gives those files and the standard error.
#[track_caller]
fn develop(sandbox: &Sandbox, options: &str) -> (Vec<Vec<u8>>, String) {
    let mut command = sandbox.command(&format!("run --quiet {options} -- -f test.recipe 1.5"));
    command.env("NO_COLOR", "1").env("CHIBA_GPU_LOG", "1").env("XDG_CACHE_HOME", sandbox.path("../cache"));
    let ran = Ran::expect(command.output().unwrap(), 0);
    // Of the whole numbers from -3 to 3, the Mandelbrot set has -2, -1 and 0.
    assert_eq!(ran.stdout, "1x1 grey, brightness 128 to 128, median 128, mean 128.0\n@   @@@\n");

    let names = ["denoise.ppm", "edges.ppm", "levels.ppm", "sepia.ppm", "difference.ppm", "blur.ppm", "turned.png"];
    let files = names.map(|name| sandbox.read(name));
    names.iter().for_each(|name| fs::remove_file(sandbox.path(name)).unwrap());
    let [exact @ .., blurred, turned] = &files;
    let difference = |x, y, channel| (input(x, y, channel) - input(WIDTH - 1 - x, y, channel)).abs();
    assert_eq!(*exact, [ppm(median), ppm(sobel), ppm(levels), ppm(sepia), ppm(difference)]);
    // The program rounds after each of two passes.
    assert_eq!(blurred.len(), ppm(gaussian).len());
    assert!(blurred.iter().zip(ppm(gaussian)).all(|(found, wanted)| found.abs_diff(wanted) <= 1));
    assert_eq!(decode(turned, HEIGHT), samples(HEIGHT, WIDTH, |x, y, channel| input(WIDTH - 1 - y, x, channel)));
    assert!(turned.ends_with(b"IEND\xae\x42\x60\x82"));
    (files.into(), ran.stderr)
}

#[test]
fn every_target_gives_the_same_right_pixels() {
    let sandbox = workspace();
    let on_cpu = develop(&sandbox, "--no-default-features --check-memory");
    assert_eq!(on_cpu.1, "");
    assert_eq!(develop(&sandbox, "--target wasm"), on_cpu);

    let mut mistaken = std::process::Command::new(sandbox.path("darkroom/target/native/dev/darkroom"));
    let explained = Ran::expect(mistaken.arg("noise(4, 4)\n  | blurr(2)").output().unwrap(), 1).stderr;
    assert_eq!(
        explained,
        "recipe:2:5: nothing is named `blurr`; did you mean `blur`?\n      | blurr(2)\n        ^^^^^\n"
    );

    sandbox.chiba("snapshot", 0);
    if has_vulkan() {
        let (files, log) = develop(&sandbox, "");
        assert_eq!(files, on_cpu.0);
        assert_has(&log, &["kernels run on"]);
    }
}
