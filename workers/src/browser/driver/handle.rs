//! Holding an element, and sending input that can reach no other.

use guichet_protocol::browser::NodeId;
use guichet_protocol::browser::driver::{DriverError, Place};
use serde_json::{Value, json};

use super::devtools::{Scope, WORLD};
use super::{Driver, bounded};

/// A node of one document, as the isolated world holds it. It dies with that document.
/// The handle of a window is only a number, which another process can reuse.
pub struct Handle {
    pub scope: Scope,
    this: Value,
    /// The element of each frame around it, from the innermost.
    pub owners: Vec<Handle>,
}

impl Driver {
    /// Without a node, it stands for the window.
    pub fn handle(&mut self, place: &Place, node: Option<NodeId>) -> Result<Handle, DriverError> {
        let tab = &place.document.tab;
        self.release_objects(tab)?;
        let scope = self.scope(tab, place.frame.as_ref().map_or(tab, |frame| &frame.id))?;
        let resolved = self.resolve(scope, node);
        // After the handle is made, so that it is known to be of this document.
        self.require(&place.document)?;
        let mut handle = resolved?;
        let Some(frame) = &place.frame else { return Ok(handle) };

        if self.tab(tab)?.frame(&frame.id).is_none_or(|own| own.frame != *frame) {
            return Err(DriverError::Changed);
        }
        self.ask(&handle, "isAt", json!([frame.origin]))?;
        let mut inner = frame.id.clone();
        while let Some(parent) = self.tab(tab)?.frame(&inner).map(|own| own.frame.parent.clone()) {
            let scope = self.scope(tab, &parent)?;
            let owner = self.frame_owner(&scope, &inner)?;
            handle.owners.push(self.resolve(scope, Some(owner))?);
            inner = parent;
        }
        Ok(handle)
    }

    fn resolve(&mut self, scope: Scope, node: Option<NodeId>) -> Result<Handle, DriverError> {
        let world = self.world(&scope)?;
        let mut this = json!({ "returnByValue": true });
        if let Some(node) = node {
            let params =
                json!({ "backendNodeId": node, "executionContextId": world, "objectGroup": WORLD });
            let found = self.call_in(Some(&scope), "DOM.resolveNode", params);
            this["objectId"] = found.map_err(|_| DriverError::NoNode)?["object"]["objectId"].take();
        } else {
            this["executionContextId"] = world;
        }
        Ok(Handle { scope, this, owners: Vec::new() })
    }

    /// Runs a function of the script, which may answer with an error and its detail.
    pub fn ask(
        &mut self,
        handle: &Handle,
        name: &str,
        arguments: Value,
    ) -> Result<Value, DriverError> {
        let outcome =
            self.script(&handle.scope, handle.this.clone(), name, arguments)?["value"].take();
        match serde_json::from_value(outcome["error"].clone()) {
            Ok(error) => {
                self.done.detail = bounded(outcome["detail"].as_str(), 64);
                Err(error)
            }
            Err(_) => Ok(outcome),
        }
    }

    /// Sends input while the script cancels whatever of it would reach another element, in the
    /// element's document and in each one around it.
    pub fn guarded<const N: usize>(
        &mut self,
        handle: &Handle,
        inputs: [(&str, Value); N],
    ) -> Result<(), DriverError> {
        let tab = handle.scope.tab.as_str();
        for guarded in handle.owners.iter().chain([handle]) {
            self.ask(guarded, "arm", json!([]))?;
        }
        let sent = inputs
            .into_iter()
            .try_for_each(|(method, params)| self.call(Some(tab), method, params).map(drop));
        // The page answers nothing while it is leaving, and the guard ends by itself.
        if sent.is_err() || self.tab(tab).is_ok_and(|tab| tab.state.is_between_documents) {
            return made(sent);
        }
        for owner in &handle.owners {
            // The input was for its frame, so it reports having got none.
            let _ = self.ask(owner, "disarm", json!([]));
        }
        let outcome = self.ask(handle, "disarm", json!([]));
        self.done.is_half_made =
            outcome.as_ref().is_ok_and(|outcome| outcome["isHalfMade"] == true);
        made(outcome)
    }
}

/// A gesture that opens a dialog, leaves the page or closes the tab gets no reply, and was made.
pub fn made<T>(reply: Result<T, DriverError>) -> Result<(), DriverError> {
    match reply {
        Ok(_)
        | Err(
            DriverError::Dialog | DriverError::Changed | DriverError::Refused | DriverError::NoTab,
        ) => Ok(()),
        Err(error) => Err(error),
    }
}
