//! The instruction set, and its form in files. An artifact and a linked program are both a list of functions.

macro_rules! opcodes {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// What an instruction does. `n` is its operand; all other inputs are popped, and results are pushed.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Opcode { $($(#[$doc])* $name,)* }

        const OPCODES: &[Opcode] = &[$(Opcode::$name),*];
    };
}

opcodes! {
    /// Pushes `n`.
    Push,
    /// Reads or writes the local `n`.
    Load, Store,
    /// Reads or writes the static `n`.
    LoadStatic, StoreStatic,
    /// Keeps the low `n` bits, as a signed or an unsigned number.
    Signed, Unsigned,
    /// These work on 128 bits, which hold every Chiba integer as it is.
    Add, Sub, Mul, Div, Rem, Shl, Shr, And, Or, Xor, Eq, Ne, Lt, Le, Gt, Ge,
    /// Goes to the instruction `n`, always or if it pops a zero.
    Jump, JumpIfZero,
    /// Enters the function `n`, which pops its own arguments.
    Call, TailCall,
    /// Leaves the result, if there is one, on the stack.
    Return,
    /// Writes a byte to standard output, and gives it back.
    Putchar,
    /// Ends the program with a status.
    Exit,
    /// Ends the program with the message `names[n]`.
    Trap,
}

#[derive(Debug, Clone, Copy)]
pub struct Instruction {
    pub opcode: Opcode,
    pub operand: i64,
}

#[derive(Debug, Clone, Default)]
pub struct Function {
    pub symbol: String,
    pub locals: usize,
    /// Trap messages, callees and statics. Until the link numbers the last two, operands find them here.
    pub names: Vec<String>,
    pub code: Vec<Instruction>,
}

pub fn encode(functions: &[Function]) -> Vec<u8> {
    let mut out = Writer(Vec::new());
    out.list(functions, |out, function| {
        out.text(&function.symbol);
        out.number(function.locals as u64);
        out.list(&function.names, |out, name| out.text(name));
        out.list(&function.code, |out, instruction| {
            out.0.push(instruction.opcode as u8);
            out.number(instruction.operand as u64);
        });
    });
    out.0
}

pub fn decode(bytes: &[u8]) -> Option<Vec<Function>> {
    Reader(bytes).list(|input| {
        let (symbol, locals, names) = (input.text()?, input.number()? as usize, input.list(Reader::text)?);
        let code = input.list(|input| {
            Some(Instruction { opcode: *OPCODES.get(usize::from(input.byte()?))?, operand: input.number()? as i64 })
        })?;
        Some(Function { symbol, locals, names, code })
    })
}

struct Writer(Vec<u8>);

impl Writer {
    /// Seven bits to a byte, with the top bit set on all but the last.
    fn number(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.0.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.0.push(number as u8);
    }

    fn list<T>(&mut self, items: &[T], write: impl Fn(&mut Self, &T)) {
        self.number(items.len() as u64);
        items.iter().for_each(|item| write(self, item));
    }

    fn text(&mut self, text: &str) {
        self.list(text.as_bytes(), |out, &byte| out.0.push(byte));
    }
}

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    fn number(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..u64::BITS).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    fn list<T>(&mut self, read: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.number()?).map(|_| read(self)).collect()
    }

    fn text(&mut self) -> Option<String> {
        String::from_utf8(self.list(Self::byte)?).ok()
    }
}
