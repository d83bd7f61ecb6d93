//! `save_evidence`.

use guichet_protocol::browser::driver::{Command, Document};
use guichet_vault::vault::safe_name;
use guichet_vault::{Code, Profile, Result};
use serde_json::json;

use crate::call::Call;
use crate::call::whole_page::Pictures;
use crate::session::origins::Standing;

/// A feed may have no end.
const MAX_STEPS: usize = 60;
const DATA_WAIT_MS: u32 = 500;

impl Call {
    pub async fn save_evidence(&mut self, label: &str, profile: &Profile) -> Result<()> {
        let document = self.locate_without_dialog(profile).await?;
        let standing = self.standing(&document, profile).await?;
        let mut pictures = Pictures::default();
        let taken = self.take_whole(&document, &mut pictures, profile).await;
        // A page that has changed meanwhile fails the next step.
        let _ = self.relax(&document).await;
        if pictures.is_empty() {
            self.require_wanted()?;
            pictures.add(None, &mut self.view(&document, None, None, profile).await?)?;
        }
        pictures.is_whole = taken == Ok(true);

        let (stem, is_whole) =
            (safe_name(&self.session.scrubber.clean(label, 64)), pictures.is_whole);
        let proofs = self.keep_pictures(&format!("manual-{stem}"), pictures, profile).await?;
        let (first, _) = proofs.first().ok_or(Code::CaptureUnavailable)?;
        let name = first.path.rsplit('/').next();
        self.envelope.set(json!({ "evidence_file": name, "evidence_path": first.path }));
        // A counted page could leak data through its picture's digest and its own length.
        if standing == Standing::Readable {
            self.envelope
                .set(json!({ "evidence_sha256": first.sha256, "evidence_time": first.time }));
            if !is_whole {
                self.session.notices.add("The capture holds only a part of the page, which is too long or does not stay still.");
            } else if proofs.len() > 1 {
                self.session
                    .notices
                    .add(format!("The page fills {} files in that folder.", proofs.len()));
            }
        }
        self.report_action(None, profile)
    }

    /// Returns whether it came to the page's end.
    async fn take_whole(
        &mut self,
        document: &Document,
        pictures: &mut Pictures,
        profile: &Profile,
    ) -> Result<bool> {
        self.stretch(document, false, profile).await?;
        let mut pane = None;
        for _ in 0..MAX_STEPS {
            self.require_wanted()?;
            pictures
                .add(pane.as_ref(), &mut self.view(document, pane.clone(), None, profile).await?)?;
            pane = self.step(document).await?;
            if pane.is_none() {
                return Ok(true);
            }
            let (tab, ignored) = (document.tab.clone(), Vec::new());
            self.session
                .driver
                .run(Command::Settle { tab, quiet_ms: 0, longest_ms: DATA_WAIT_MS, ignored })
                .await?;
        }
        Ok(false)
    }
}
