//! The whole text of a cell, of a control and of a page.

use guichet_protocol::browser::Style;
use guichet_protocol::browser::reader::State;
use guichet_text::words::words;

use crate::browser::reader::cells::is_cell;
use crate::browser::reader::page::Page;
use crate::browser::reader::roles;
use crate::checks::excerpt::Rows;

impl Page<'_> {
    /// Unlike what the model reads, it includes what a narrow box cuts off.
    pub fn is_written(&self, at: usize, within: usize) -> bool {
        self.sights[at].is_visible
            || (self.is_drawn(at)
                && !self.sights[at].is_withdrawn
                && !self.is_for_screen_readers(at, within))
    }

    /// Of a cell or a value: its text, or else the state or the name of its box or picture.
    pub(super) fn whole_text(&self, at: usize) -> String {
        // A label such as "Name: activate to sort" is no part of the text beside it.
        let mut text = self
            .text(at, |inner| !self.dom.nodes[inner].text.is_empty() && self.is_written(inner, at));
        if text.trim().is_empty() {
            text = self.text(at, |inner| self.is_written(inner, at));
        }
        let controls = Vec::from_iter(self.dom.subtree(at).filter(|it| self.takes_a_value(*it)));
        match controls[..] {
            // Its label is the same in every row.
            [only] if self.is_a_switch(only) && self.is_all_label(&text, only) => {
                text = self.whole_value(only);
            }
            [only] if words(&text) == words(&self.whole_value(only)) && !text.trim().is_empty() => {
            }
            _ => controls.iter().for_each(|it| text += &format!(" {}", self.whole_value(*it))),
        }
        if text.trim().is_empty() {
            text = self.spoken_or_drawn(at);
            if let Some(truth) = self.truth_of_icons(at).filter(|_| text.ends_with(" icon)")) {
                text = truth.to_string();
            }
        }
        self.secrets.clean(&text, usize::MAX)
    }

    fn is_all_label(&self, text: &str, control: usize) -> bool {
        text.trim().is_empty() || words(text) == words(&self.name(control, true).text)
    }

    pub(super) fn is_a_switch(&self, at: usize) -> bool {
        matches!(self.roles[at], "checkbox" | "radio" | "switch")
    }

    pub(super) fn takes_a_value(&self, at: usize) -> bool {
        let is_hidden = roles::input_type(&self.dom, at) == Some("hidden");
        let is_slider = self.roles[at] == "slider";
        (self.is_a_switch(at) || is_slider || (roles::is_field(&self.dom, at) && !is_hidden))
            && (self.shown_by(at).is_some() || (self.is_drawn(at) && !self.sights[at].is_withdrawn))
    }

    pub(super) fn whole_value(&self, at: usize) -> String {
        match () {
            () if self.dom.attribute_is(at, "aria-checked", "mixed") => "mixed".into(),
            () if self.is_a_switch(at) => self.is_in_state(at, State::Checked).to_string(),
            // A styled list keeps its field empty, and shows the choice beside it.
            () if self.roles[at] == "combobox"
                && self.dom.tag(at) == "input"
                && self.dom.nodes[at].value.is_empty() =>
            {
                let is_a_label = |above: &usize| {
                    self.labels_of(at).any(|label| self.dom.subtree(*above).contains(&label))
                };
                let wrappers =
                    self.dom.ancestors(at).take(2).take_while(|above| !is_a_label(above));
                let mut texts =
                    wrappers.map(|above| self.secrets.clean(&self.visible_text(above), usize::MAX));
                texts.find(|text| !text.is_empty()).unwrap_or_default()
            }
            () => self.value_up_to(at, Some(usize::MAX)),
        }
    }

    /// A line for each block, and for each row of a table.
    pub(super) fn lines_of_text(&self) -> Rows {
        let dom = &self.dom;
        let is_a_line = |at: &usize| {
            let display = dom.style(*at, Style::Display);
            !display.is_empty() && !display.starts_with("inline") && !is_cell(self.roles[*at])
        };
        let (mut text, mut line) = (String::new(), 0);
        for at in self.indices() {
            let node = &dom.nodes[at];
            let piece = match () {
                () if node.tag == "br" => "\n".into(),
                () if is_cell(self.roles[at]) => " ".into(),
                () if self.takes_a_value(at) && !self.is_a_switch(at) => {
                    format!(" {} ", self.whole_value(at))
                }
                () if node.text.is_empty() || !self.is_drawn(at) => continue,
                () if dom.ancestors(at).any(|above| roles::is_field(dom, above)) => continue,
                () if dom.ancestors(at).any(|above| dom.tag(above) == "pre") => {
                    node.text.to_string()
                }
                () => node.text.replace('\n', " "),
            };
            let block = dom.ancestors(at).find(is_a_line).unwrap_or(0);
            if std::mem::replace(&mut line, block) != block {
                text.push('\n');
            }
            text += &piece;
        }
        let lines = text.lines().map(|line| self.secrets.clean(line, usize::MAX));
        let rows = lines.filter(|line| !line.is_empty()).map(|line| vec![line]).collect();
        Rows { columns: vec!["text".into()], rows, ..Rows::default() }
    }
}
