//! The fields at the top of a page: YAML between `---` lines, or TOML between `+++` lines.

use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::{ScanError, TScalarStyle};

use crate::catalog::text::one_line;

#[derive(Default)]
pub struct FrontMatter {
    /// The top-level scalars, with their keys in lower case.
    pub fields: Vec<(String, String)>,
    pub error: Option<String>,
    pub end: usize,
}

impl FrontMatter {
    pub fn of(page: &str) -> Option<Self> {
        let mut lines = page.split_inclusive('\n');
        let opening = lines.next()?;
        let fence = opening.trim_end();
        if !["---", "+++"].contains(&fence) {
            return None;
        }
        // Some generators leave out the line break after the closing fence.
        let inside = lines.take_while(|line| !line.starts_with(fence));
        let (source, rest) = page[opening.len()..].split_at(inside.map(str::len).sum());
        if rest.is_empty() {
            let error = format!("front matter (no `{fence}` closes it)");
            return source
                .lines()
                .next()?
                .contains([':', '='])
                .then(|| Self { error: Some(error), ..Self::default() });
        }
        let mut this = Self { end: opening.len() + source.len() + fence.len(), ..Self::default() };
        this.error = if fence == "---" {
            this.read_yaml(source).err().map(|error| format!("YAML ({})", error.info()))
        } else {
            this.read_toml(source).err().map(|error| format!("TOML ({})", error.message()))
        };
        Some(this)
    }

    /// Events keep `007` as it is written, and expand no alias.
    fn read_yaml(&mut self, source: &str) -> Result<(), ScanError> {
        let mut parser = Parser::new_from_str(source);
        // The top mapping's keys and values in turn, with "" for what is not a scalar.
        let (mut depth, mut key) = (0, None::<String>);
        loop {
            let node = match parser.next_token()?.0 {
                Event::StreamEnd => return Ok(()),
                Event::SequenceStart(..) if depth == 0 => return Ok(()),
                Event::MappingStart(..) | Event::SequenceStart(..) => {
                    depth += 1;
                    continue;
                }
                Event::MappingEnd | Event::SequenceEnd => {
                    depth -= 1;
                    String::new()
                }
                Event::Scalar(text, TScalarStyle::Plain, ..) if text == "~" || text == "null" => {
                    String::new()
                }
                Event::Scalar(text, ..) => text,
                _ => String::new(),
            };
            if depth == 1 {
                match key.take() {
                    Some(key) => self.set(&key, &node),
                    None => key = Some(node),
                }
            }
        }
    }

    fn read_toml(&mut self, source: &str) -> Result<(), toml::de::Error> {
        for (key, value) in source.parse::<toml::Table>()? {
            let text = match value {
                toml::Value::String(text) => text,
                toml::Value::Integer(number) => number.to_string(),
                toml::Value::Float(number) => number.to_string(),
                toml::Value::Boolean(flag) => flag.to_string(),
                toml::Value::Datetime(time) => time.to_string(),
                toml::Value::Array(_) | toml::Value::Table(_) => continue,
            };
            self.set(&key, &text);
        }
        Ok(())
    }

    fn set(&mut self, key: &str, value: &str) {
        self.fields.push((key.to_lowercase(), one_line(value)));
    }
}
