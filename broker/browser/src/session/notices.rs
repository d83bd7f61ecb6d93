//! Sentences for the next result.

use std::cell::RefCell;

const MAX_NOTICES: usize = 8;

#[derive(Default)]
pub struct Notices(RefCell<Vec<String>>);

impl Notices {
    pub fn add(&self, text: impl Into<String>) {
        let (mut notices, text) = (self.0.borrow_mut(), text.into());
        if notices.len() < MAX_NOTICES && !notices.contains(&text) {
            notices.push(text);
        }
    }

    pub fn take(&self) -> Vec<String> {
        self.0.take()
    }
}
