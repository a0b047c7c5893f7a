//! Typed access to a TOML document. A value of the wrong shape is reported and skipped, so one run finds every fault.

use serde_json::Value;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::{Args, Error, ErrorKind, Span};

pub(crate) type Table<'i> = DeTable<'i>;
pub(crate) type Node<'i> = Spanned<DeValue<'i>>;

/// A string of the manifest with its place.
#[derive(Debug, Clone)]
pub struct Text {
    pub value: String,
    pub span: Span,
}

#[derive(Default)]
pub(crate) struct Reader {
    pub errors: Vec<Error>,
}

/// Reads a document that may have only these sections. The errors come in the order of the text.
pub(crate) fn read_document<T>(
    text: &str,
    sections: &[&str],
    read: impl FnOnce(&mut Reader, &Table<'_>) -> T,
) -> Result<T, Vec<Error>> {
    let document = Table::parse(text).map_err(|error| {
        vec![Error::new(ErrorKind::Syntax, error.message().trim_end(), error.span().unwrap_or_default())]
    })?;
    let mut reader = Reader::default();
    reader.check_keys(document.get_ref(), sections);
    let value = read(&mut reader, document.get_ref());
    crate::error::or_sorted(value, reader.errors)
}

impl Reader {
    /// The entries of a table that may be absent, in the order of the text.
    pub fn entries<'a, 'i>(&mut self, node: Option<&'a Node<'i>>) -> Vec<(Text, &'a Node<'i>)> {
        let entries = node.and_then(|node| self.table(node)).into_iter().flatten();
        let mut entries: Vec<_> =
            entries.map(|(key, node)| (Text { value: key.get_ref().to_string(), span: key.span() }, node)).collect();
        entries.sort_by_key(|(key, _)| key.span.start);
        entries
    }

    pub fn table<'a, 'i>(&mut self, node: &'a Node<'i>) -> Option<&'a Table<'i>> {
        self.expect(node, "a table", node.get_ref().as_table())
    }

    /// A table that may have only these keys.
    pub fn record<'a, 'i>(&mut self, node: &'a Node<'i>, keys: &[&str]) -> Option<&'a Table<'i>> {
        self.table(node).inspect(|table| self.check_keys(table, keys))
    }

    pub fn check_keys(&mut self, table: &Table<'_>, known: &[&str]) {
        for key in table.keys().filter(|key| !known.contains(&key.get_ref().as_ref())) {
            let error = Error::new(ErrorKind::UnknownKey, format!("unknown key `{}`", key.get_ref()), key.span());
            self.errors.push(error.suggesting(key.get_ref(), known));
        }
    }

    /// The string under `key` in `table`, which is the value of `owner`.
    pub fn required_text(&mut self, owner: &Node<'_>, table: &Table<'_>, key: &str) -> Option<Text> {
        if let Some(node) = table.get(key) {
            return self.text(node);
        }
        // A misspelt key has been reported already, and one mistake gives one error.
        if !table.keys().any(|present| crate::error::nearest(present.get_ref(), &[key]).is_some()) {
            self.errors.push(Error::new(ErrorKind::MissingKey, format!("this table needs a `{key}`"), owner.span()));
        }
        None
    }

    /// The elements of the list under `key`, which stands for `[[header]]` tables.
    pub fn tables<'a, 'i>(&mut self, table: &'a Table<'i>, key: &str, header: &str) -> &'a [Node<'i>] {
        let Some(node) = table.get(key) else { return &[] };
        self.list_of(node, &format!("a list of tables, each headed `[[{header}]]`")).unwrap_or_default()
    }

    pub fn texts(&mut self, node: &Node<'_>) -> Option<Vec<Text>> {
        let items = self.list_of(node, "a list of strings")?;
        Some(items.iter().filter_map(|item| self.text(item)).collect())
    }

    pub fn text(&mut self, node: &Node<'_>) -> Option<Text> {
        let value = self.expect(node, "a string", node.get_ref().as_str())?;
        Some(Text { value: value.to_owned(), span: node.span() })
    }

    pub fn boolean(&mut self, node: &Node<'_>) -> Option<bool> {
        self.expect(node, "a boolean", node.get_ref().as_bool())
    }

    pub fn integer(&mut self, node: &Node<'_>) -> Option<i64> {
        let integer = self.expect(node, "an integer", node.get_ref().as_integer())?;
        let parsed = i64::from_str_radix(integer.as_str(), integer.radix()).ok();
        parsed.or_else(|| self.invalid("this integer does not fit in 64 bits", node.span()))
    }

    /// A table as the JSON object that plugins get.
    pub fn json_object(&mut self, node: &Node<'_>) -> Option<Args> {
        let fields = self.table(node)?.iter();
        Some(fields.filter_map(|(key, value)| Some((key.get_ref().to_string(), self.json(value)?))).collect())
    }

    pub fn invalid<T>(&mut self, message: impl Into<String>, span: Span) -> Option<T> {
        self.errors.push(Error::new(ErrorKind::InvalidValue, message, span));
        None
    }

    fn json(&mut self, node: &Node<'_>) -> Option<Value> {
        match node.get_ref() {
            DeValue::String(text) => Some(text.as_ref().into()),
            DeValue::Integer(_) => self.integer(node).map(Value::from),
            DeValue::Float(float) => {
                let number = float.as_str().parse().ok().and_then(serde_json::Number::from_f64);
                number.map(Value::Number).or_else(|| self.invalid("this number must be finite", node.span()))
            }
            DeValue::Boolean(value) => Some((*value).into()),
            DeValue::Datetime(time) => Some(time.to_string().into()),
            DeValue::Array(items) => Some(items.iter().filter_map(|item| self.json(item)).collect()),
            DeValue::Table(_) => self.json_object(node).map(Value::Object),
        }
    }

    fn list_of<'a, 'i>(&mut self, node: &'a Node<'i>, expected: &str) -> Option<&'a [Node<'i>]> {
        self.expect(node, expected, node.get_ref().as_array().map(|items| &items[..]))
    }

    fn expect<T>(&mut self, node: &Node<'_>, expected: &str, found: Option<T>) -> Option<T> {
        found.or_else(|| {
            let kind = match node.get_ref() {
                DeValue::String(_) => "a string",
                DeValue::Integer(_) => "an integer",
                DeValue::Float(_) => "a float",
                DeValue::Boolean(_) => "a boolean",
                DeValue::Datetime(_) => "a date or time",
                DeValue::Array(_) => "a list",
                DeValue::Table(_) => "a table",
            };
            self.invalid(format!("expected {expected}, found {kind}"), node.span())
        })
    }
}
