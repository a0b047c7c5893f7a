//! The plain program in C, for the peers. A file declares only what it calls, and includes no header.

use std::collections::BTreeSet;
use std::fmt::Write;

use super::program::{File, Program};
use crate::workload::{FUEL, MODULUS, Module, Recipe, STAGES, Stage};

const MAKEFILE: &str = "program: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(CC) -o $@ $^\n";
const TYPES: &str = "typedef long long i64;
typedef struct { i64 start, width; } Window;
typedef struct { enum { Quiet, Pulse, Burst } tag; i64 height, count; } Signal;
";

pub fn files(program: &Program) -> impl Iterator<Item = File> {
    let each = |line: fn(usize) -> String| (0..program.modules.len()).map(line).collect::<String>();
    let main = format!(
        "int printf(const char *, ...);\n{}\nint main(void) {{\n    long long sum = 1 + 2;\n{}    printf(\"%lld\\n\", sum);\n    return 0;\n}}\n",
        each(|index| format!("long long part{index}_all(long long);\n")),
        each(|index| format!("    sum += part{index}_all(1);\n")),
    );
    let fixed = [("Makefile".to_owned(), MAKEFILE.to_owned()), ("main.c".to_owned(), main)];
    fixed.into_iter().chain(program.modules.iter().map(file))
}

pub fn file(module: &Module) -> File {
    let (&Module { index, constant, width, .. }, neighbour) = (module, module.neighbour());
    let extra = module.extras.end - 1;
    let mut text = format!("{TYPES}int part{neighbour}_width(void);\n");
    for (part, stage) in module.stages.iter().map(|stage| stage.callee).collect::<BTreeSet<_>>() {
        _ = writeln!(text, "i64 part{part}_stage{stage}(i64, i64);");
    }
    _ = write!(
        text,
        "
int part{index}_width(void) {{ return {width}; }}

i64 part{index}_stage0(i64 value, i64 fuel) {{ return value + fuel + {constant}; }}

static i64 extra{extra}(void) {{ return {extra}; }}

static i64 marks(void) {{ return part{index}_stage0(0, 0) + extra{extra}() + part{neighbour}_width(); }}
"
    );
    for (number, stage) in (1..).zip(&module.stages) {
        let (body, (part, callee)) = (body(stage), stage.callee);
        _ = write!(
            text,
            "
i64 part{index}_stage{number}(i64 value, i64 fuel) {{
    if (fuel == 0) return value;
{body}
    return part{part}_stage{callee}(stirred % {MODULUS}, fuel - 1) + {number};
}}
"
        );
    }
    _ = writeln!(text, "\ni64 part{index}_all(i64 value) {{");
    (1..STAGES).for_each(|stage| _ = writeln!(text, "    value = part{index}_stage{stage}(value, {FUEL});"));
    (format!("part{index}.c"), text + "    return value + marks();\n}\n")
}

fn body(Stage { recipe, a, b, .. }: &Stage) -> String {
    match recipe {
        Recipe::Loop => format!(
            "    i64 rest = value;
    i64 digits = {a};
    while (rest > 0) {{
        digits = digits * 7 + rest % 10;
        rest = rest / 10;
    }}
    i64 stirred = digits + {b};"
        ),
        Recipe::Record => format!(
            "    Window window = {{ value, {a} }};
    Window wider = {{ window.start, window.width + fuel }};
    i64 stirred = wider.start * {b} + wider.width;"
        ),
        Recipe::Match => format!(
            "    Signal signal = {{ value % 5 == 0 ? Quiet : value % 2 == 0 ? Pulse : Burst, value, {a} }};
    i64 stirred = 0;
    switch (signal.tag) {{
        case Quiet: stirred = value + {b}; break;
        case Pulse: stirred = signal.height / 2 + {a}; break;
        case Burst: stirred = signal.height * signal.count; break;
    }}"
        ),
        Recipe::Tuple => format!(
            "    i64 low = value % 100 * {a} + fuel, high = value / 100 * {a} + fuel;
    i64 stirred = low + high * {b};"
        ),
        _ => unreachable!("only the plain program is written in C"),
    }
}
