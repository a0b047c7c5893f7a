//! Runs linked bytecode, which it trusts as a processor trusts machine code.

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use crate::bytecode::{Function, Instruction, Opcode};

const TRAP_STATUS: u8 = 101;
/// The most locals and calls that may be live together.
const STACK_LIMIT: usize = 1 << 22;

struct Frame<'a> {
    function: &'a Function,
    next: usize,
    /// Where its locals start.
    base: usize,
}

/// Runs the first function, and gives the exit status.
pub fn run(functions: &[Function]) -> io::Result<u8> {
    let mut out = BufWriter::new(io::stdout().lock());
    let mut frame = Frame { function: &functions[0], next: 0, base: 0 };
    let (mut callers, mut locals) = (Vec::new(), vec![0; frame.function.locals]);
    let mut statics = BTreeMap::new();
    // The entry takes `argc` and `argv`, which nothing in the subset can read.
    let mut stack: Vec<i128> = vec![0, 0];
    loop {
        let Instruction { opcode, operand } = frame.function.code[frame.next];
        frame.next += 1;
        let n = operand as usize;
        let mut pop = || stack.pop().expect("compiled code pushes its operands");
        let result = match opcode {
            Opcode::Push => operand.into(),
            Opcode::Load => locals[frame.base + n],
            Opcode::LoadStatic => statics.get(&n).copied().unwrap_or(0),
            Opcode::Signed => pop() << (128 - n) >> (128 - n),
            Opcode::Unsigned => pop() & ((1 << n) - 1),
            Opcode::Putchar => {
                let byte = pop() as u8;
                out.write_all(&[byte])?;
                byte.into()
            }
            Opcode::Store => {
                locals[frame.base + n] = pop();
                continue;
            }
            Opcode::StoreStatic => {
                statics.insert(n, pop());
                continue;
            }
            Opcode::Jump | Opcode::JumpIfZero => {
                if opcode == Opcode::Jump || pop() == 0 {
                    frame.next = n;
                }
                continue;
            }
            Opcode::Call | Opcode::TailCall => {
                let base = if opcode == Opcode::Call { locals.len() } else { frame.base };
                let caller = std::mem::replace(&mut frame, Frame { function: &functions[n], next: 0, base });
                callers.extend((opcode == Opcode::Call).then_some(caller));
                locals.resize(base + frame.function.locals, 0);
                if locals.len() + callers.len() > STACK_LIMIT {
                    return trap(out, &format!("stack overflow, in {}", frame.function.symbol));
                }
                continue;
            }
            Opcode::Return => {
                locals.truncate(frame.base);
                frame = callers.pop().expect("the entry exits, and never returns");
                continue;
            }
            Opcode::Exit => return out.flush().map(|()| pop() as u8),
            Opcode::Trap => return trap(out, &frame.function.names[n]),
            operator => {
                let (right, left) = (pop(), pop());
                apply(operator, left, right)
            }
        };
        stack.push(result);
    }
}

/// BIR tests for a zero divisor by itself, and `MIN / -1` fits until it is wrapped.
fn apply(operator: Opcode, left: i128, right: i128) -> i128 {
    match operator {
        Opcode::Add => left + right,
        Opcode::Sub => left - right,
        Opcode::Mul => left.wrapping_mul(right),
        Opcode::Div => left / right,
        Opcode::Rem => left % right,
        Opcode::Shl => left << right,
        Opcode::Shr => left >> right,
        Opcode::And => left & right,
        Opcode::Or => left | right,
        Opcode::Xor => left ^ right,
        Opcode::Eq => (left == right).into(),
        Opcode::Ne => (left != right).into(),
        Opcode::Lt => (left < right).into(),
        Opcode::Le => (left <= right).into(),
        Opcode::Gt => (left > right).into(),
        Opcode::Ge => (left >= right).into(),
        _ => unreachable!("{operator:?} is no operator"),
    }
}

fn trap(mut out: impl Write, message: &str) -> io::Result<u8> {
    out.flush()?;
    eprintln!("trap: {message}");
    Ok(TRAP_STATUS)
}
