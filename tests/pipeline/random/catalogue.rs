//! The definitions of the random program, each in several forms.
//!
//! In a form, `@name` refers to a definition, `?` to one of the `work` functions, and `~` is a number. The first
//! forms make a valid program; some of the others are wrong, or wrong only beside certain others.

pub struct Entry {
    /// A method's is `Type.method`.
    pub name: &'static str,
    pub forms: &'static [&'static str],
}

pub const WORKERS: [&str; 5] = ["work0", "work1", "work2", "work3", "work4"];

/// `NAME` stands for the function's own name.
const WORK: &[&str] = &[
    "def NAME(n: i64): i64 = n + ~",
    "def NAME(n: i64): i64 = if n < 1 { ~ } else { ?(n - 1) }",
    "def NAME(n: i64) = if n < 1 { ~ } else { ?(n - 1) + ?(n - 2) }",
    "def NAME(n: i64): i64 = @make(n).x as i64 + ?(~)",
    "def NAME(n: i64) = @make(~).norm() + n",
    "def NAME(n: i64): i64 = @twice(n) + @twice(@guess()) as i64 + ~",
    "def NAME(n: i64): i64 = @show(@make(n)).len() as i64",
    "def NAME(n: i64): i64 = \"${@make(~)}\".len() as i64",
    "def NAME(n: i64): i64 = if @same(@make(n), @make(~)) { 1 } else { @area(@Shape.Line(2)) }",
    "def NAME(n: i64): i64 = @LIMIT as i64 + @BASE as i64 + ~",
    "def NAME(n: i64): i64 = @ping(n, @guess()) as i64 + @pong(n, ~)",
    "def NAME(n: i64): i64 = @wrap(@make(n)).item.y + @wrap(~).get()",
    "def NAME(n: i64): i64 = { let f = (k: i64) => ?(k) + n; f(@scale(~) as i64) }",
    "def NAME(n: i64): i64 = @flag() + ~",
    "def NAME(n: i64) = (@twice(@make(n)) + @make(~)).y",
    "def NAME(n: i64): i64 = @sent(@wrap(@make(n))).item.y + @sent(Atomic.new(n)).fetch_add(~, SeqCst)",
    "def NAME(n: i64): i64 = adt_to_tuple[(Symbol, i64)](@Shape.Line(~))._2",
    "def NAME(n: i64) = @measure(@make(n)) as i64 + @measure({y: n, norm: () => ~}) as i64",
    "def NAME(n: i64): i64 = { let it: @Normed = @make(n); it.norm() as i64 + @measure(it) as i64 }",
    "def NAME(0): i64 = ~\ndef NAME(n: i64) = ?(n - 1)",
    "def NAME(n: i64): i64 = reset { ?(n) + shift k { @resume(k) } }",
    "def NAME(n: i64): i64 = resetn { let p = @make(n); shift k { k(@scale(~)) + k(1) } as i64 + p.y }",
    "def NAME(n: i32): i64 = ~",
    "def NAME(n: i64): i64 = n + true",
    "def NAME(n: i64): i64 = (n + ",
];

pub const CATALOGUE: &[Entry] = &[
    Entry { name: "Num", forms: &["type Num = i64", "type Num = i32", "type Num = u16", "type Num = @Point"] },
    Entry {
        name: "Point",
        forms: &[
            "type Point = { x: @Num, y: i64 }",
            "type Point = { y: i64, x: @Num }",
            "data Point = { x: @Num, y: i64 }",
            "type Point = { y: i64, _: @Shape, x: @Num }",
            "type Point !send = { x: @Num, y: i64 }",
            "type Point = { x: @Num, private y: i64 }",
            "type Point = { x: Missing, y: i64 }",
        ],
    },
    Entry {
        name: "Shape",
        forms: &[
            "data Shape = { Dot, Line(i64) }",
            "data Shape = { Line(i64), Dot }",
            "data Shape = { Dot, At(@Point), Line(i64) }",
            "data Shape = { Line(@Num), Dot }",
        ],
    },
    Entry {
        name: "Crate",
        forms: &["type Crate[T] = { item: T, tag: i64 }", "type Crate[T] = { tag: @Num, item: T }"],
    },
    Entry {
        name: "Point.norm",
        forms: &[
            "def @Point.norm(self): i64 = self.y + ~",
            "def @Point.norm(self) = self.x as i64 * ~",
            "def @Point.norm(self) = ?(self.y)",
            "def @Point.norm(self) = self.x",
            "def @Point.norm(self) = @measure({y: self.y, norm: () => ?(~)})",
        ],
    },
    Entry {
        name: "Point.to_string",
        forms: &[
            "def @Point.to_string(self): String = \"point ~\"",
            "def @Point.to_string(self) = \"${self.x} ${?(~)}\"",
            "def @Point.to_string(self): String = @show(self.y)",
            "def @Point.to_string(self): String = @show(self)",
            "def @Point.to_string(self) = ~",
        ],
    },
    Entry {
        name: "Point.op_add",
        forms: &[
            "def @Point.op_add(self, other: @Point): @Point = { self | y: other.y + ~ }",
            "def @Point.op_add(self, other: @Point) = @make(?(other.y))",
            "def @Point.op_add(self, other: i64) = self",
        ],
    },
    Entry {
        name: "sent",
        forms: &["def sent[T: send](v: T): T = v", "def sent(v) = v", "def sent[T](v: T): T send = @twice(v)"],
    },
    Entry {
        name: "Crate.get",
        forms: &["def @Crate[T].get(self): T = self.item", "def @Crate[T].get(self) = { ?(~); self.item }"],
    },
    Entry {
        name: "make",
        forms: &["def make(y: i64): @Point = @Point { x: ~, y }", "def make(y) = @Point { y, x: @scale(~) }"],
    },
    Entry { name: "scale", forms: &["def scale(n: @Num): @Num = n * ~", "def scale(n: @Num) = n", "def scale(n) = n"] },
    Entry {
        name: "guess",
        forms: &[
            "def guess() = ~",
            "def guess() = ~i32",
            "def guess() = @scale(~)",
            "def guess() = @BASE",
            "def guess() = true",
        ],
    },
    Entry {
        name: "twice",
        forms: &[
            "def twice[T](v: T): T = v + v",
            "def twice(v) = v * v",
            "def twice(v) = v",
            "def twice(v: i64) = v + ~",
        ],
    },
    Entry {
        name: "show",
        forms: &["def show[T](v: T): String = \"${v}\"", "def show(v) = \"~ ${v}\"", "def show(v) = \"~\""],
    },
    Entry {
        name: "same",
        forms: &[
            "def same[T](p: T, q: T): bool = p == q",
            "def same(p: @Point, q) = p != q",
            "def same[T](p: T, q: T) = (p, ~) == (q, 1)",
            "def same[T](p: T, q: T): bool = p < q",
        ],
    },
    Entry {
        name: "wrap",
        forms: &["def wrap[T](item: T): @Crate[T] = { item, tag: ~ }", "def wrap(item) = @Crate { item, tag: 1 }"],
    },
    Entry {
        name: "ping",
        forms: &[
            "def ping[T](n: i64, v: T): T = if n < ~ { v } else { @pong(n - 1, v) }",
            "def ping(n: i64, v) = if n < ~ { v } else { @pong(n - 1, v) }",
            "def ping(n: i64, v) = v",
        ],
    },
    Entry {
        name: "pong",
        forms: &[
            "def pong[T](n: i64, v: T): T = @ping(n - ~, v)",
            "def pong(n: i64, v) = @ping(n, v)",
            "def pong[T](n: i64, v: T): T = { ?(n); v }",
        ],
    },
    Entry {
        name: "area",
        forms: &[
            "def area(s: @Shape): i64 = match s { @Shape.Line(n) => n as i64, _ => ~ }",
            "def area(s) = match s { @Shape.Line(n) => n as i64, @Shape.Dot => ~ }",
            "def area(s: @Shape) = match s { _ => ~, @Shape.Dot => 0 }",
            "def area(@Shape.Line(n)): i64 = n as i64\ndef area(_) = ?(~)",
            "def area(@Shape.Dot) = ~\ndef area(@Shape.Line(n): @Shape) = n as i64",
        ],
    },
    Entry {
        name: "BASE",
        forms: &["def BASE: i64 = ~", "def BASE = ~i32", "def BASE = @LIMIT", "def BASE: i64 = ?(~)"],
    },
    Entry { name: "LIMIT", forms: &["def LIMIT: i64 = ~", "def LIMIT = @BASE + ~", "def LIMIT = @twice(@guess())"] },
    Entry {
        name: "flag",
        forms: &[
            "def flag(): i64 = ~",
            "#[compile_if(feature=\"fast\")]\ndef flag(): i64 = ~\n#[compile_if(not(feature=\"fast\"))]\ndef flag() = ?(2)",
            "#[compile_if(feature=\"fast\")]\ndef flag(): i64 = ~",
        ],
    },
    Entry {
        name: "resume",
        forms: &[
            "def resume(k: Cont1[@Num, i64]): i64 = k(~)",
            "def resume(k: (i64) => i64): i64 = k(~) + 1",
            "def resume(k) = ~",
            "def resume(k: ContN[i64, i64]): i64 = k(~)",
            "def resume(k: Cont1[i64, i64]): i64 = k(k(~))",
        ],
    },
    Entry {
        name: "Normed",
        forms: &[
            "type Normed = dyn {r | norm: () => i64, y: i64}",
            "type Normed = dyn {r | y: i64, x: @Num, norm: () => i64}",
            "type Normed = dyn {r | norm: () => @Num}",
        ],
    },
    Entry {
        name: "measure",
        forms: &[
            "def measure(v) = v.norm() + ~",
            "def measure(v) = @twice(v.y)",
            "def measure(v: {r | norm: () => i64}): i64 = v.norm() * ~",
            "def measure[T: {r | y: i64}](v: T) = {v | y: ~}.y",
            "def measure(v: @Normed) = v.norm()",
        ],
    },
    Entry { name: "kernel", forms: &["def kernel(): i64 = @twice(~) + ?(1)", "def kernel() = @wrap(~u8).get()"] },
    Entry { name: "work0", forms: WORK },
    Entry { name: "work1", forms: WORK },
    Entry { name: "work2", forms: WORK },
    Entry { name: "work3", forms: WORK },
    Entry { name: "work4", forms: WORK },
    Entry {
        name: "start",
        forms: &[
            "#[entry]\ndef start(): i64 = ?(~) + ?(1)",
            "#[entry]\ndef start() = { ?(~); }",
            "def main() = @guess()",
            "#[entry]\ndef start(): i64 = @kernel() as i64",
            "def start(): i64 = ~",
        ],
    },
];
