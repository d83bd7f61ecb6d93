//! `observe`.

use guichet_protocol::browser::driver;
use guichet_protocol::browser::reader::{Marked, Observation, Purpose, View};
use guichet_vault::{Code, Profile, Result};
use serde_json::{Value, json};

use crate::address;
use crate::call::Call;
use crate::call::capture::Extras;
use crate::call::standing::COUNTED;
use crate::request::{Observe, Part};
use crate::session::origins::Standing;

const MAX_URL: usize = 2_000;

impl Call {
    pub async fn observe(&mut self, request: &Observe, profile: &Profile) -> Result<()> {
        match self.observe_once(request, profile).await {
            // The second try finds the new page, or the dialog.
            Err(error)
                if [Code::PageChangedDuringCapture, Code::ElementObscured]
                    .contains(&error.code) =>
            {
                self.observe_once(request, profile).await
            }
            result => result,
        }
    }

    async fn observe_once(&mut self, request: &Observe, profile: &Profile) -> Result<()> {
        let tab = self.locate(profile).await?;
        self.tell_earlier_refusal()?;
        self.envelope.set(json!({ "tab_id": self.tab_id, "origin": self.site.told, "dialog_open": tab.dialog.is_some() }));
        if tab.dialog.is_some() {
            return self.observe_dialog(&tab, profile).await;
        }
        let document = tab.document;
        if self.standing(&document, profile).await? == Standing::Counted {
            self.count(&document, profile).await?;
            self.session.notices.add(format!("{COUNTED} Here only these counts are given."));
            self.envelope.set(json!({ "capture": "unavailable" }));
            return Ok(());
        }

        let view = View {
            tree: request.includes(Part::Tree),
            elements: request.includes(Part::Elements),
            region: request.region.map(|region| region.code().into()),
            contains: request.contains.clone(),
            max_bytes: self.envelope.page_room(),
        };
        let extras = Extras { screenshot: request.includes(Part::Image), ..Extras::default() };
        let capture = self.capture(&document, extras, profile).await?;
        let observation = self
            .read(capture, Purpose::Observe(view))
            .await?
            .observation
            .ok_or(Code::InternalError)?;
        let marks = observation.elements.iter().map(|marked| marked.identity).collect();
        let snapshot_id = self.with_tab(|tab| tab.remember(&document, marks))?;
        self.envelope.set(json!({ "snapshot_id": snapshot_id, "loader_id": document.loader }));
        self.tell_frames_left_out(observation.counters.frames_left_out, profile);
        self.report(request, observation);
        Ok(())
    }

    async fn observe_dialog(&mut self, tab: &driver::Tab, profile: &Profile) -> Result<()> {
        let dialog = tab.dialog.as_ref().ok_or(Code::InternalError)?;
        self.note_dialogs_origin(&tab.document, dialog, profile);
        self.envelope.set(json!({ "origin": self.site.told, "capture": "unavailable" }));
        self.tell_what_remains(tab);
        // A dialog from a frame of another origin is that frame's text, so it is not shown.
        if dialog.origin == tab.document.origin
            && self.require_readable(&tab.document, profile).await.is_ok()
        {
            self.envelope.set_content(json!({ "dialog": { "type": dialog.kind, "message": self.dialog_message(dialog) } }));
        }
        Ok(())
    }

    fn report(&mut self, request: &Observe, observation: Observation) {
        let Observation { url, title, viewport, tree, elements, image, counters: seen } =
            observation;
        let mut counters = json!({
            "marks": elements.len(),
            "marks_truncated": seen.marks_omitted > 0,
            "tree_lines": tree.len(),
            "tree_truncated": seen.lines_omitted > 0,
            "omitted_not_visible": seen.omitted_not_visible,
            "redacted_fields": seen.redacted_fields,
            "frames_masked": seen.frames_masked,
        });
        if seen.secrets_withheld + seen.pictures_covered > 0 {
            let withheld = json!({ "secrets_withheld": seen.secrets_withheld, "pictures_covered": seen.pictures_covered });
            guichet_core::merge(&mut counters, withheld);
            self.session.notices.add("The page shows a secret, which is withheld. save_secret can store a marked one for the operator.");
        }
        if request.region.is_some() || request.contains.is_some() {
            let filtered = json!({ "lines_before_filter": seen.lines_before_filter, "lines_after_filter": seen.lines_after_filter });
            guichet_core::merge(&mut counters, filtered);
        }
        if request.region.is_some() {
            counters["region_found"] = seen.region_found.into();
        }
        if seen.lines_omitted + seen.marks_omitted > 0 {
            self.session.notices.add(format!(
                "{} lines and {} marks were cut, and what is in view was kept first. To reach the rest, scroll and \
                 observe again, or filter with `contains` or `region`.",
                seen.lines_omitted, seen.marks_omitted
            ));
        }
        self.envelope.set(json!({ "viewport": viewport, "counters": counters }));

        match image {
            _ if !request.includes(Part::Image) => {
                self.envelope.set(json!({ "capture": "not_requested" }))
            }
            Some(image) => {
                let scale =
                    (f64::from(image.width) / f64::from(viewport.width.max(1)) * 1e3).round() / 1e3;
                self.envelope.set(json!({ "capture": "ok", "image": { "width": image.width, "height": image.height, "scale": scale } }));
                self.envelope.set_image(image.base64);
            }
            None => {
                self.envelope.set(json!({ "capture": "unavailable" }));
                self.session.notices.add("The image is withheld: something that must be masked moved, or could not be measured.");
            }
        }

        // Scrub first, since redacting could cut a secret and leave a part of it unrecognised.
        let secrets = self.page_secrets();
        let rest = address::redact_after_origin(&secrets.scrub(&url));
        let url = (self.site.shown.as_str().zip(rest))
            .map_or("<invalid-url>".into(), |(origin, rest)| {
                format!("{origin}{}", secrets.clean(&rest, MAX_URL))
            });
        let mut content = json!({ "url": url, "title": title });
        if request.includes(Part::Tree) {
            content["tree"] = tree.into();
        }
        if request.includes(Part::Elements) {
            content["elements"] = (1..).zip(elements).map(element).collect();
        }
        self.envelope.set_content(content);
    }
}

/// What is false or empty is left out.
fn element((mark, Marked { element, .. }): (u32, Marked)) -> Value {
    let mut shown = json!({ "mark": mark });
    guichet_core::merge(&mut shown, json!(element));
    if let Some(members) = shown.as_object_mut() {
        members.retain(|key, value| {
            key == "in_viewport" || ![json!(false), json!(0), json!([])].contains(value)
        });
    }
    shown
}
