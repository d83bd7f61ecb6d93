//! Downloads, which are denied unless a command has opened a route for them.

use guichet_protocol::browser::driver::{Download, Downloads, DriverError, Report};
use serde_json::{Value, json};

use super::{Driver, OwnTab, bounded, origin_of, text};
use crate::life;

const MAX_DOWNLOADS: usize = 16;

impl Driver {
    /// Browser-wide. It ends with our connection.
    pub fn route_downloads(&mut self, to: Option<Downloads>) -> Result<(), DriverError> {
        let params = match &to {
            Some(to) => {
                json!({ "behavior": "allowAndName", "downloadPath": to.folder, "eventsEnabled": true })
            }
            None => json!({ "behavior": "deny", "eventsEnabled": true }),
        };
        self.downloads_go = to;
        self.call(None, "Browser.setDownloadBehavior", params).map(drop)
    }

    pub fn download_begins(&mut self, params: &Value) {
        let (id, frame) = (text(&params["guid"]), text(&params["frameId"]));
        let holds_it =
            |tab: &&OwnTab| tab.state.document.tab == frame || tab.frame(frame).is_some();
        match (&self.downloads_go, self.tabs.iter().find(holds_it)) {
            (Some(to), Some(tab)) if self.downloading.len() < MAX_DOWNLOADS => {
                let page = &tab.state.document;
                // A page makes a file of its own as `blob:` or `data:`, which have no origin here.
                let source = origin_of(params["url"].as_str());
                let maker = if source.is_empty() { &page.origin } else { &source };
                let download = Download {
                    tab: page.tab.clone(),
                    operation: to.operation.clone(),
                    file: bounded(Some(id), 64),
                    name: bounded(params["suggestedFilename"].as_str(), 1_024),
                    is_of_the_page: page.tab == frame && *maker == to.origin,
                    is_complete: false,
                };
                self.downloading.insert(id.into(), (download, to.max_bytes));
            }
            _ => drop(self.post(None, "Browser.cancelDownload", json!({ "guid": id }))),
        }
    }

    pub fn download_proceeds(&mut self, params: &Value) {
        let id = text(&params["guid"]);
        let Some((download, max_bytes)) = self.downloading.remove(id) else { return };
        let bytes = ["receivedBytes", "totalBytes"].map(|count| params[count].as_f64());
        let fits = bytes.into_iter().flatten().all(|bytes| bytes <= max_bytes as f64);
        if params["state"] == "inProgress" {
            if !fits {
                self.post(None, "Browser.cancelDownload", json!({ "guid": id }));
            }
            self.downloading.insert(id.into(), (download, max_bytes));
        } else {
            let is_complete = params["state"] == "completed" && fits;
            life::send(&Report::Download(Download { is_complete, ..download }));
        }
    }
}
