//! `chiba-plugin.toml`.

use std::ops::Range;

use chiba_plugin::wire::IrFormat;
use chiba_plugin::{Hook, Metadata, Scope};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::files::Pattern;

/// The name of the file that describes a plugin, in its folder.
pub const DESCRIPTION_FILE: &str = "chiba-plugin.toml";

const KEYS: &[&str] = &[
    "name",
    "version",
    "hooks",
    "scope",
    "command",
    "ir-format",
    "inputs",
    "attributes",
    "sources",
    "link",
    "check-args",
];
const REQUIRED: [(&str, &str); 4] = [
    ("name", r#""audit""#),
    ("version", r#""1.0.0""#),
    ("hooks", r#"["before-bir"]"#),
    ("command", r#"["python3", "audit.py"]"#),
];

/// What a plugin's folder says about it.
#[derive(Debug, Clone)]
pub struct Description {
    pub(crate) text: String,
    /// Without the shipped sources.
    pub(crate) metadata: Metadata,
    pub(crate) program: String,
    pub(crate) arguments: Vec<String>,
    pub(crate) format: IrFormat,
    pub(crate) inputs: Vec<Pattern>,
    pub(crate) sources: Vec<Pattern>,
    pub(crate) checks_args: bool,
}

/// A mistake in a description.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DescriptionError {
    pub message: String,
    /// In bytes of the text that was given, a byte order mark included.
    pub span: Range<usize>,
    pub help: Option<String>,
}

impl Description {
    /// Reads the text of a [`DESCRIPTION_FILE`]. The errors are in the order of their places.
    pub fn parse(text: &str) -> Result<Self, Vec<DescriptionError>> {
        let body = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mut reader = Reader { offset: text.len() - body.len(), errors: Vec::new() };
        let mut description = Self {
            text: body.to_owned(),
            metadata: Metadata::new("", "", &[]),
            program: String::new(),
            arguments: Vec::new(),
            format: IrFormat::Text,
            inputs: vec![Pattern::Visible],
            sources: Vec::new(),
            checks_args: false,
        };
        match DeTable::parse(body) {
            Ok(table) => description.read_table(table.get_ref(), &mut reader),
            Err(error) => reader.report(error.message(), error.span().unwrap_or_default(), None),
        }
        reader.errors.sort_by_key(|error| error.span.start);
        if reader.errors.is_empty() { Ok(description) } else { Err(reader.errors) }
    }

    pub fn name(&self) -> &str {
        &self.metadata.name
    }

    pub fn version(&self) -> &str {
        &self.metadata.version
    }

    /// Whether the file at this path from the plugin's folder, with `/`, counts towards the code hash. The
    /// command's executable counts too, whatever this says.
    pub fn is_input(&self, relative_path: &str) -> bool {
        relative_path == DESCRIPTION_FILE
            || self.inputs.iter().chain(&self.sources).any(|pattern| pattern.matches(relative_path))
    }

    fn read_table(&mut self, table: &DeTable<'_>, reader: &mut Reader) {
        for (key, example) in REQUIRED.iter().filter(|(key, _)| table.get(*key).is_none()) {
            reader.report(format!("`{key}` is missing"), 0..0, Some(format!("add a line like `{key} = {example}`")));
        }
        for (key, node) in table {
            self.read_entry(key.get_ref(), key.span(), node, reader);
        }
    }

    /// Gives `None` once it has reported an error.
    fn read_entry(&mut self, key: &str, key_span: Range<usize>, node: &Node<'_>, reader: &mut Reader) -> Option<()> {
        let metadata = &mut self.metadata;
        match key {
            "name" => metadata.name = reader.checked(node, parse_name)?,
            "version" => metadata.version = reader.checked(node, parse_version)?,
            "hooks" => metadata.hooks = reader.hooks(node)?,
            "scope" => {
                let scopes = [Scope::Scc, Scope::Package, Scope::Target].map(|scope| (scope.name(), scope));
                metadata.scope = reader.choice(node, "scope", &scopes)?;
            }
            "command" => (self.program, self.arguments) = reader.command(node)?,
            "ir-format" => {
                self.format =
                    reader.choice(node, "IR format", &[("text", IrFormat::Text), ("json", IrFormat::Json)])?;
            }
            "inputs" => self.inputs = reader.list(node, |reader, item| reader.checked(item, Pattern::parse))?,
            "sources" => self.sources = reader.list(node, |reader, item| reader.checked(item, Pattern::parse))?,
            "attributes" => metadata.attributes = reader.list(node, Reader::string)?,
            "link" => metadata.has_link_step = reader.boolean(node)?,
            "check-args" => self.checks_args = reader.boolean(node)?,
            _ => return reader.unknown("key", key, KEYS, key_span),
        }
        Some(())
    }
}

/// The name becomes that of a folder under `target/`.
fn parse_name(name: &str) -> Result<String, String> {
    let is_allowed = |c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.');
    if name.is_empty() || name.starts_with('.') || !name.chars().all(is_allowed) {
        return Err("a plugin's name is made of letters, digits, `-`, `_` and `.`, and does not start with `.`".into());
    }
    Ok(name.to_owned())
}

fn parse_version(version: &str) -> Result<String, String> {
    let parsed = semver::Version::parse(version);
    parsed.map(|_| version.to_owned()).map_err(|error| format!("`{version}` is not a version like `1.0.0`: {error}"))
}

type Node<'i> = Spanned<DeValue<'i>>;

struct Reader {
    /// The length of the byte order mark.
    offset: usize,
    errors: Vec<DescriptionError>,
}

impl Reader {
    fn report(&mut self, message: impl Into<String>, span: Range<usize>, help: Option<String>) {
        let span = span.start + self.offset..span.end + self.offset;
        self.errors.push(DescriptionError { message: message.into(), span, help });
    }

    fn fail<T>(&mut self, message: impl Into<String>, node: &Node<'_>) -> Option<T> {
        self.report(message, node.span(), None);
        None
    }

    fn expected<T>(&mut self, wanted: &str, node: &Node<'_>) -> Option<T> {
        self.fail(format!("expected {wanted}, found a TOML {}", node.get_ref().type_str()), node)
    }

    fn unknown<T>(&mut self, what: &str, name: &str, known: &[&str], span: Range<usize>) -> Option<T> {
        let nearest = known.iter().map(|known| (strsim::osa_distance(&name.to_lowercase(), known), known)).min();
        let help = match nearest {
            Some((distance, nearest)) if distance <= nearest.len().div_ceil(3) => format!("did you mean `{nearest}`?"),
            _ => format!("expected one of `{}`", known.join("`, `")),
        };
        self.report(format!("unknown {what} `{name}`"), span, Some(help));
        None
    }

    fn string(&mut self, node: &Node<'_>) -> Option<String> {
        node.get_ref().as_str().map(str::to_owned).or_else(|| self.expected("a string", node))
    }

    fn boolean(&mut self, node: &Node<'_>) -> Option<bool> {
        node.get_ref().as_bool().or_else(|| self.expected("`true` or `false`", node))
    }

    fn checked<T>(&mut self, node: &Node<'_>, parse: impl Fn(&str) -> Result<T, String>) -> Option<T> {
        parse(&self.string(node)?).map_or_else(|message| self.fail(message, node), Some)
    }

    fn choice<T: Copy>(&mut self, node: &Node<'_>, what: &str, choices: &[(&str, T)]) -> Option<T> {
        let text = self.string(node)?;
        let names: Vec<&str> = choices.iter().map(|(name, _)| *name).collect();
        let chosen = choices.iter().find(|(name, _)| *name == text).map(|(_, value)| *value);
        chosen.or_else(|| self.unknown(what, &text, &names, node.span()))
    }

    fn list<T>(&mut self, node: &Node<'_>, read: impl Fn(&mut Self, &Node<'_>) -> Option<T>) -> Option<Vec<T>> {
        let DeValue::Array(items) = node.get_ref() else { return self.expected("a list of strings", node) };
        // Every item is read first, so that all of their errors are reported.
        let items: Vec<Option<T>> = items.iter().map(|item| read(self, item)).collect();
        items.into_iter().collect()
    }

    fn hooks(&mut self, node: &Node<'_>) -> Option<Vec<Hook>> {
        let known = [Hook::BeforeBir, Hook::BeforeLir].map(|hook| (hook.name(), hook));
        let mut hooks = self.list(node, |reader, item| reader.choice(item, "hook", &known))?;
        hooks.sort();
        hooks.dedup();
        if hooks.is_empty() { self.fail("a plugin needs at least one hook", node) } else { Some(hooks) }
    }

    fn command(&mut self, node: &Node<'_>) -> Option<(String, Vec<String>)> {
        match self.list(node, Self::string)?.split_first() {
            Some((program, arguments)) if !program.is_empty() => Some((program.clone(), arguments.to_vec())),
            _ => self.fail("the command must start with a program", node),
        }
    }
}
