//! What the operator reads while a request is held.

use std::rc::Rc;

use guichet_protocol::browser::reader::{self, Purpose, Reading, SentField};
use guichet_protocol::browser::usher::Question;
use guichet_vault::Profile;

use super::{Cause, Write, Writes};

/// A window must leave room for its buttons.
const MAX_CHANGED_FIELDS: usize = 15;
const MAX_CHANGED_BYTES: usize = 4_000;
const MAX_OTHER_BYTES: usize = 1_200;
const MAX_OTHER_VALUE: usize = 80;
const MAX_PATH: usize = 1_000;

impl Writes {
    pub(super) async fn question(
        &self,
        write: &Write<'_>,
        has_capture: bool,
        profile: &Profile,
    ) -> Question {
        let Write { held, sent } = write;
        let shown = |origin| {
            self.scrubber.shown(origin, profile).as_str().unwrap_or("no web origin").to_owned()
        };
        let (tool, own_cause) =
            self.with_call(|call| (call.tool, call.cause.clone())).unwrap_or_default();
        let page = held.initiators.iter().find(|page| page.tab == held.tab);
        let is_of_this_page = |cause: &Rc<Cause>| Some(&cause.document) == page;
        let cause = own_cause.clone().or(self.last_cause.borrow().clone().filter(is_of_this_page));

        let site = page.map(|page| &page.origin).filter(|origin| origin.starts_with("http"));
        let mut lines = vec![
            "An agent's tab is about to send a request that may change something.".into(),
            format!("Site: {}", shown(site.unwrap_or(&held.origin))),
        ];
        if own_cause.is_none() {
            let earlier = if cause.is_some() { " The last action on it was this one." } else { "" };
            lines.push(format!(
                "The page sends it by itself, during the agent's `{tool}`.{earlier}"
            ));
        }
        lines.extend(cause.iter().flat_map(|cause| cause.lines.clone()));
        if !cause.as_ref().is_some_and(is_of_this_page) && !sent.referrer.is_empty() {
            lines.push(format!(
                "Sent from the page at: {}",
                self.scrubber.quoted_path(&sent.referrer)
            ));
        }
        let path = if sent.path.is_empty() {
            "(a path too long to show)".into()
        } else {
            self.scrubber.quoted_up_to(&write.shown_path(&self.scrubber), MAX_PATH)
        };
        lines.push(format!(
            "Request: {} {} {path}",
            self.scrubber.clean(&sent.method, 32),
            shown(&held.origin)
        ));
        lines.extend(
            self.body_lines(write, cause.as_deref().filter(|it| Some(&it.document) == page)).await,
        );
        if let Some(cause) = own_cause.filter(|_| !self.open_locks(held).is_empty()) {
            lines.extend(cause.signals.lines());
        }
        if !has_capture {
            lines.push("No capture of the page could be kept before this request.".into());
        }
        Question { is_repeatable: write.target().is_some(), ..Question::new(lines) }
    }

    async fn body_lines(&self, write: &Write<'_>, cause: Option<&Cause>) -> Vec<String> {
        let body = &write.sent.body;
        let mut lines = Vec::new();
        if !body.is_whole {
            lines.push("Some or all of what it sends cannot be shown.".into());
        }
        if body.text.is_empty() {
            return lines;
        }
        let of_tab = self
            .tabs
            .with_target(&write.held.tab, |tab| (tab.sensitive.clone(), tab.touched.clone()));
        let (sensitive, touched) = of_tab.unwrap_or_default();
        let task = reader::Task {
            capture: cause.map(|cause| cause.capture.clone()).unwrap_or_default(),
            secrets: self.scrubber.known(),
            sensitive,
            purpose: Purpose::Describe { body: body.clone(), touched },
        };
        match self.reader.read(task).await {
            Ok(reading) => lines.extend(self.field_lines(&reading)),
            Err(_) => lines.push("The fields that it sends could not be read.".into()),
        }
        lines
    }

    fn field_lines(&self, reading: &Reading) -> Vec<String> {
        let (changed, others): (Vec<_>, Vec<_>) =
            reading.fields.iter().partition(|field| field.change.is_some());
        let shown_changed = within(
            MAX_CHANGED_BYTES,
            changed.iter().take(MAX_CHANGED_FIELDS).map(|field| self.changed(field)),
        );
        let shown_others =
            within(MAX_OTHER_BYTES, others.iter().map(|field| self.field(field, MAX_OTHER_VALUE)));

        let mut lines = Vec::new();
        if !changed.is_empty() {
            lines.push("Changed fields, as the page names them:".into());
            lines.extend(shown_changed.iter().map(|field| format!("  {field}")));
        }
        if changed.len() > shown_changed.len() {
            lines.push(format!(
                "  CHANGED FIELDS THAT ARE NOT SHOWN: {}",
                changed.len() - shown_changed.len()
            ));
        }
        if !others.is_empty() {
            let heading = if changed.is_empty() { "Fields" } else { "Other fields" };
            lines.push(format!("{heading}, as the page names them: {}", shown_others.join(", ")));
        }
        let omitted = others.len() - shown_others.len() + reading.fields_omitted as usize;
        if omitted > 0 {
            lines.push(format!("Further fields that are not shown: {omitted}"));
        }
        lines
    }

    fn changed(&self, field: &SentField) -> String {
        let mut line = self.field(field, usize::MAX);
        let Some(change) = &field.change else { return line };
        if !change.label.is_empty() {
            line += &format!(", labelled {}", self.scrubber.quoted(&change.label));
        }
        if let Some(was) = &change.was {
            line += &format!(", was {}", self.scrubber.quoted(was));
        }
        line
    }

    fn field(&self, field: &SentField, most: usize) -> String {
        let name = self.scrubber.quoted(&field.name);
        match (
            field.value.as_ref().map(|value| self.scrubber.quoted_up_to(value, most)),
            field.count,
        ) {
            (None, _) => format!("{name} is unticked"),
            (Some(value), 0 | 1) => format!("{name} = {value}"),
            (Some(values), count) => format!("{name} = {values} ({count} values)"),
        }
    }
}

/// The first texts, as far as they fit.
fn within(mut room: usize, texts: impl Iterator<Item = String>) -> Vec<String> {
    texts
        .take_while(|text| room.checked_sub(text.len()).map(|left| room = left).is_some())
        .collect()
}
