//! The types that programs use.

use std::fmt;

use chiba_ir::IntType;

use super::{Generator, commas};

#[derive(Clone, PartialEq)]
pub enum Ty {
    Int(IntType),
    F32,
    F64,
    Bool,
    Rune,
    Symbol,
    String,
    Str,
    Tuple(Vec<Ty>),
    /// Its fields are `f0`, `f1` and so on.
    Record(Vec<Ty>),
    Nominal(usize, Vec<Ty>),
    /// The payloads of its variants. The first variant is not recursive.
    Data(usize, Vec<Vec<Ty>>),
    /// In a payload, the `data` that it belongs to.
    Itself,
    Of(Container, Box<Ty>),
    Result(Box<Ty>, Box<Ty>),
    Map(Box<Ty>, Box<Ty>),
    Function(Vec<Ty>, Box<Ty>),
    /// The `T` of a generic function, whose parameter `witness` is one.
    Parameter,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Container {
    Array,
    Slice,
    List,
    Option,
    Vec,
    Ref,
}

pub const I64: Ty = Ty::Int(IntType::I64);
pub const USIZE: Ty = Ty::Int(IntType::Usize);

impl Ty {
    pub fn within(&self, container: Container) -> Ty {
        Ty::Of(container, self.clone().into())
    }

    pub fn element(&self, wanted: Container) -> Option<&Ty> {
        match self {
            Ty::Of(container, element) if *container == wanted => Some(element),
            _ => None,
        }
    }

    pub fn has(&self, test: fn(&Ty) -> bool) -> bool {
        let any = |parts: &[Ty]| parts.iter().any(|part| part.has(test));
        test(self)
            || match self {
                Ty::Tuple(parts) | Ty::Record(parts) | Ty::Nominal(_, parts) => any(parts),
                Ty::Data(_, variants) => variants.iter().any(|payload| any(payload)),
                Ty::Of(_, element) => element.has(test),
                Ty::Result(a, b) | Ty::Map(a, b) => a.has(test) || b.has(test),
                Ty::Function(parameters, result) => any(parameters) || result.has(test),
                _ => false,
            }
    }

    pub fn is_float(&self) -> bool {
        matches!(self, Ty::F32 | Ty::F64)
    }

    pub fn is_number(&self) -> bool {
        self.is_float() || matches!(self, Ty::Int(_))
    }

    /// `${…}` takes it.
    pub fn is_scalar(&self) -> bool {
        self.is_number() || matches!(self, Ty::Bool | Ty::Rune | Ty::Symbol | Ty::String | Ty::Str)
    }

    /// Nothing that it holds can change, so it has `==` and always prints the same.
    pub fn is_plain(&self) -> bool {
        use Container::{Ref, Vec};
        !self.has(|part| matches!(part, Ty::Of(Ref | Vec, _) | Ty::Map(..) | Ty::Function(..) | Ty::Parameter))
    }

    /// A closure in a cell could come to hold or call itself, which would leak or never end.
    pub fn fits_in_a_cell(&self) -> bool {
        !self.has(|part| matches!(part, Ty::Function(..)))
    }

    /// The names and types of the fields of a tuple or record.
    pub fn fields(&self) -> Vec<(String, Ty)> {
        match self {
            Ty::Tuple(parts) => (1..).map(|n| format!("_{n}")).zip(parts.clone()).collect(),
            Ty::Record(parts) | Ty::Nominal(_, parts) => (0..).map(|n| format!("f{n}")).zip(parts.clone()).collect(),
            _ => Vec::new(),
        }
    }

    /// The constructors and their payloads. The first is not recursive.
    pub fn variants(&self) -> Vec<(String, Vec<Ty>)> {
        let payload = |parts: &[Ty]| parts.iter().map(|it| if *it == Ty::Itself { self } else { it }.clone()).collect();
        let pair = |a: (&str, Vec<Ty>), b: (&str, Vec<Ty>)| vec![(a.0.into(), a.1), (b.0.into(), b.1)];
        match self {
            Ty::Data(id, variants) => (0..).zip(variants).map(|(n, it)| (format!("D{id}V{n}"), payload(it))).collect(),
            Ty::Of(Container::Option, value) => pair(("None", vec![]), ("Some", vec![*value.clone()])),
            Ty::Of(Container::List, head) => pair(("ListNil", vec![]), ("ListCons", vec![*head.clone(), self.clone()])),
            Ty::Result(value, error) => pair(("Ok", vec![*value.clone()]), ("Err", vec![*error.clone()])),
            _ => Vec::new(),
        }
    }

    /// With `argument` for the type parameter.
    pub fn instance(&self, argument: &Ty) -> Ty {
        let all = |parts: &[Ty]| parts.iter().map(|part| part.instance(argument)).collect();
        let boxed = |part: &Ty| Box::new(part.instance(argument));
        match self {
            Ty::Parameter => argument.clone(),
            Ty::Tuple(parts) => Ty::Tuple(all(parts)),
            Ty::Record(parts) => Ty::Record(all(parts)),
            Ty::Of(container, element) => Ty::Of(*container, boxed(element)),
            Ty::Result(value, error) => Ty::Result(boxed(value), boxed(error)),
            Ty::Map(key, value) => Ty::Map(boxed(key), boxed(value)),
            Ty::Function(parameters, result) => Ty::Function(all(parameters), boxed(result)),
            _ => self.clone(),
        }
    }
}

pub fn typed(names: &[(String, Ty)]) -> String {
    commas(names.iter().map(|(name, ty)| format!("{name}: {ty}")))
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Ty::Int(int) => f.write_str(int.name()),
            Ty::F32 => f.write_str("f32"),
            Ty::F64 => f.write_str("f64"),
            Ty::Bool => f.write_str("bool"),
            Ty::Rune => f.write_str("rune"),
            Ty::Symbol => f.write_str("Symbol"),
            Ty::String => f.write_str("String"),
            Ty::Str => f.write_str("str"),
            Ty::Tuple(parts) if parts.is_empty() => f.write_str("()"),
            Ty::Tuple(parts) => write!(f, "({},)", commas(parts)),
            Ty::Record(_) => write!(f, "{{{}}}", typed(&self.fields())),
            Ty::Nominal(id, _) => write!(f, "R{id}"),
            Ty::Data(id, _) => write!(f, "D{id}"),
            Ty::Itself => unreachable!("`variants` replaces it"),
            Ty::Of(container, element) => write!(f, "{container:?}[{element}]"),
            Ty::Result(value, error) => write!(f, "Result[{value}, {error}]"),
            Ty::Map(key, value) => write!(f, "Map[{key}, {value}]"),
            Ty::Function(parameters, result) => write!(f, "(({}) => {result})", commas(parameters)),
            Ty::Parameter => f.write_str("T"),
        }
    }
}

impl Generator {
    pub fn int_type(&mut self) -> Ty {
        Ty::Int(self.pick(IntType::ALL))
    }

    pub fn number_type(&mut self) -> Ty {
        if self.one_in(3) { self.pick(&[Ty::F32, Ty::F64]) } else { self.int_type() }
    }

    pub fn scalar_type(&mut self) -> Ty {
        let others = [Ty::Bool, Ty::Rune, Ty::Symbol, Ty::String, Ty::String, Ty::String, Ty::Str];
        if self.one_in(2) { self.number_type() } else { self.pick(&others) }
    }

    /// Mostly one of the program's few types, so that values meet variables and functions that take them.
    pub fn any_type(&mut self) -> Ty {
        match self.rng.u8(..4) {
            0 => None,
            1 => self.rng.choice(&self.scope.locals).map(|(_, ty)| ty.clone()),
            _ => self.rng.choice(&self.types).cloned(),
        }
        .unwrap_or_else(|| self.scalar_type())
    }

    pub fn type_that(&mut self, test: impl Fn(&Ty) -> bool) -> Option<Ty> {
        (0..12).map(|_| self.any_type()).find(test)
    }

    /// A type to build another from.
    pub fn part_type(&mut self, test: fn(&Ty) -> bool) -> Ty {
        self.type_that(|ty| test(ty) && ty.to_string().len() < 24).unwrap_or(Ty::String)
    }

    pub fn part_types(&mut self, least: usize, most: usize) -> Vec<Ty> {
        (0..self.rng.usize(least..=most)).map(|_| self.part_type(|_| true)).collect()
    }

    /// Adds a type to the program's, and declares it if it has a name.
    pub fn add_type(&mut self) {
        let id = self.types.len();
        let ty = match self.rng.u8(..14) {
            0 => Ty::Tuple(self.part_types(0, 3)),
            1 => Ty::Record(self.part_types(1, 3)),
            2 | 3 => Ty::Nominal(id, self.part_types(1, 4)),
            4..=6 => Ty::Data(id, (0..self.rng.usize(1..=4)).map(|variant| self.payload(variant)).collect()),
            7 => self.part_type(|_| true).within(Container::Array),
            8 => self.part_type(|_| true).within(self.pick(&[Container::Slice, Container::List, Container::Option])),
            9 => Ty::Result(self.part_type(|_| true).into(), self.part_type(|_| true).into()),
            10 => self.part_type(Ty::fits_in_a_cell).within(Container::Ref),
            11 => self.part_type(Ty::fits_in_a_cell).within(Container::Vec),
            12 => Ty::Map(self.part_type(Ty::is_plain).into(), self.part_type(Ty::fits_in_a_cell).into()),
            _ => Ty::Function(self.part_types(0, 2), self.part_type(|_| true).into()),
        };
        match ty {
            Ty::Nominal(..) => self.items.push(format!("type {ty} = {{ {} }}", typed(&ty.fields()))),
            Ty::Data(..) => {
                let variants = commas(ty.variants().iter().map(|(name, payload)| constructed(name, payload)));
                self.items.push(format!("data {ty} = {{ {variants} }}"));
            }
            _ => {}
        }
        self.types.push(ty);
    }

    /// With at most one recursive part, since a tree that shares its branches could take forever to print.
    fn payload(&mut self, variant: usize) -> Vec<Ty> {
        let mut parts = self.part_types(0, 2);
        if variant > 0 && self.one_in(2) {
            parts.insert(self.rng.usize(..=parts.len()), Ty::Itself);
        }
        parts
    }
}

/// A constructor with its payload, in a declaration, an expression or a pattern.
pub fn constructed(name: &str, payload: &[impl fmt::Display]) -> String {
    if payload.is_empty() { name.into() } else { format!("{name}({})", commas(payload)) }
}
