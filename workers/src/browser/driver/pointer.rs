//! The mouse: hovering, clicking and the wheel.

use guichet_protocol::browser::driver::DriverError;
use serde_json::{Value, json};

use super::Driver;
use super::handle::Handle;

const MOUSE: &str = "Input.dispatchMouseEvent";
const WHEEL_STEPS: usize = 20;
const WHEEL_STEP: i32 = 5_000;

/// One spot, as the element's document and as the page measure it.
pub struct Spot {
    inner: Value,
    outer: Value,
}

impl Spot {
    fn event(&self, kind: &str, buttons: u8, count: u8) -> Value {
        json!({
            "type": kind, "x": self.outer["x"], "y": self.outer["y"], "buttons": buttons,
            "button": if count == 0 { "none" } else { "left" }, "clickCount": count,
        })
    }
}

impl Driver {
    pub fn hover(&mut self, handle: &Handle) -> Result<Spot, DriverError> {
        let spot = self.find_spot(handle, "aim")?;
        self.call(Some(&handle.scope.tab), MOUSE, spot.event("mouseMoved", 0, 0))?;
        Ok(spot)
    }

    pub fn click(&mut self, handle: &Handle, is_double: bool) -> Result<(), DriverError> {
        let spot = self.hover(handle)?;
        self.press(handle, &spot, 1)?;
        if is_double && !self.done.is_half_made {
            let can_answer = self.can_answer(&handle.scope.tab);
            self.done.is_half_made |= !can_answer || self.press(handle, &spot, 2).is_err();
        }
        Ok(())
    }

    fn press(&mut self, handle: &Handle, spot: &Spot, count: u8) -> Result<(), DriverError> {
        if self.spot(handle, "aim", json!([spot.inner]))?.outer != spot.outer {
            return Err(DriverError::Obscured);
        }
        let events = [spot.event("mousePressed", 1, count), spot.event("mouseReleased", 0, count)];
        self.guarded(handle, events.map(|event| (MOUSE, event)))
    }

    /// A frame may show the element, and itself be out of view.
    fn find_spot(&mut self, handle: &Handle, function: &str) -> Result<Spot, DriverError> {
        match (self.spot(handle, function, json!([])), handle.owners.last()) {
            (Err(DriverError::Obscured), Some(outermost)) => {
                self.ask(handle, "reveal", json!([]))?;
                self.ask(outermost, "stillness", json!([]))?;
                self.spot(handle, function, json!([]))
            }
            (found, _) => found,
        }
    }

    fn spot(
        &mut self,
        handle: &Handle,
        function: &str,
        arguments: Value,
    ) -> Result<Spot, DriverError> {
        let unless_refused =
            |error| if error == DriverError::Refused { DriverError::Obscured } else { error };
        let inner = self.ask(handle, function, arguments).map_err(unless_refused)?;
        let mut outer = inner.clone();
        for owner in &handle.owners {
            outer = self.ask(owner, "through", json!([outer])).map_err(unless_refused)?;
        }
        Ok(Spot { inner, outer })
    }

    pub fn wheel(&mut self, handle: &Handle, distance: i32) -> Result<(), DriverError> {
        self.turn_wheel(handle, distance, 1)
    }

    pub fn wheel_to_end(&mut self, handle: &Handle, bottom: bool) -> Result<(), DriverError> {
        self.turn_wheel(handle, if bottom { WHEEL_STEP } else { -WHEEL_STEP }, WHEEL_STEPS)
    }

    /// It stops early once nothing scrolls.
    fn turn_wheel(
        &mut self,
        handle: &Handle,
        distance: i32,
        turns: usize,
    ) -> Result<(), DriverError> {
        let mut event = self.find_spot(handle, "middle")?.event("mouseWheel", 0, 0);
        (event["deltaX"], event["deltaY"]) = (0.into(), distance.into());
        let mut before = self.ask(handle, "stillness", json!([]))?;
        for _ in 0..turns {
            self.call(Some(&handle.scope.tab), MOUSE, event.clone())?;
            let after = self.ask(handle, "stillness", json!([]))?;
            if after == before {
                break;
            }
            before = after;
        }
        Ok(())
    }
}
