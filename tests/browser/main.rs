//! The browser toolset, on Debian's Chromium, a real gocryptfs mount and real windows.
//!
//! Pages are served on loopback, and everything runs as an unprivileged user.

#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "../support/mod.rs"]
mod support;

mod checks;
mod codes;
mod confirmation;
mod counted;
mod dialogs;
mod downloads;
mod faults;
mod gestures;
mod honesty;
mod masks;
mod origins;
mod profile;
mod reach;
mod reading;
mod requests;
mod rogue_workers;
mod secrets;
mod setup;
mod shown_secrets;
mod surroundings;
mod tables;
mod tabs;
mod task;
mod trials;
mod vault;
mod with_applications;
