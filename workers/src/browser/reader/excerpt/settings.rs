//! A page's settings, as labels and values.

use crate::browser::reader::cells::is_cell;
use crate::browser::reader::page::Page;
use crate::checks::excerpt::{Rows, SETTINGS};

impl Page<'_> {
    /// Each with the heading or the legend before it.
    pub fn settings(&self) -> Rows {
        let (mut rows, mut section, mut at) = (Vec::new(), String::new(), 0);
        let tidy = |label: String| {
            let label = self.secrets.clean(&label, usize::MAX);
            label.trim_end_matches([':', '*', ' ']).to_owned()
        };
        while at < self.dom.nodes.len() {
            let is_a_title = self.roles[at] == "heading" || self.dom.tag(at) == "legend";
            if is_a_title && self.sights[at].is_visible {
                section = tidy(self.visible_text(at));
            }
            match self.setting_at(at).map(|(label, value, end)| (tidy(label), value, end)) {
                Some((label, value, end)) if !label.is_empty() => {
                    rows.push(vec![section.clone(), label, value]);
                    at = end;
                }
                _ => at += 1,
            }
        }
        Rows { columns: SETTINGS.map(Into::into).into(), rows, ..Rows::default() }
    }

    /// Its label, its value, and where the search goes on.
    fn setting_at(&self, at: usize) -> Option<(String, String, usize)> {
        let dom = &self.dom;
        if self.takes_a_value(at) {
            let (label, value) = self.setting_of_control(at)?;
            return Some((label, value, dom.nodes[at].end));
        } else if !self.is_drawn(at) || self.sights[at].is_withdrawn {
            return None;
        }
        let (label, values) = match dom.tag(at) {
            "dt" => (at, self.siblings_after(at).take_while(|it| dom.tag(*it) == "dd").collect()),
            // As a form shows a value that cannot be edited.
            "label" if !self.labels.values().flatten().any(|label| *label == at) => {
                let value = self.siblings_after(at).next().filter(|it| dom.tag(*it) != "label");
                (at, vec![value?])
            }
            _ if self.roles[at] == "row" => match self.parts(at, is_cell)[..] {
                [label, value] if self.roles[value] != "columnheader" => (label, vec![value]),
                _ => return None,
            },
            _ => return None,
        };
        let end = dom.nodes[*values.last()?].end;
        // Several controls beneath one label each have a name of their own.
        if (at..end).filter(|inner| self.takes_a_value(*inner)).count() > 1 {
            return None;
        }
        let value = Vec::from_iter(values.into_iter().map(|value| self.whole_text(value)));
        Some((self.whole_text(label), value.join(", "), end))
    }

    /// A group of radio buttons is one setting, whose value is the chosen button's label.
    fn setting_of_control(&self, at: usize) -> Option<(String, String)> {
        let dom = &self.dom;
        let stated = || dom.attribute(at, "name").unwrap_or_default().to_owned();
        let or_stated = |name: String| if name.trim().is_empty() { stated() } else { name };
        let (name, value) = (self.name(at, self.is_a_switch(at)).text, self.whole_value(at));
        if self.roles[at] != "radio" {
            return Some((or_stated(name), value));
        }
        let group =
            dom.ancestors(at).find(|above| matches!(self.roles[*above], "radiogroup" | "group"));
        let label = or_stated(group.map(|group| self.name(group, false).text).unwrap_or_default());
        (value == "true").then(|| (label, self.secrets.clean(&name, usize::MAX)))
    }

    fn siblings_after(&self, at: usize) -> impl Iterator<Item = usize> {
        let later = self.dom.children(self.dom.nodes[at].parent).filter(move |other| *other > at);
        later.filter(|other| !self.dom.tag(*other).starts_with(['#', ':']) && self.is_drawn(*other))
    }
}
