//! The browser toolset, on Debian's Chromium, a real gocryptfs mount and real windows.
//!
//! Pages are served on loopback, and everything runs as an unprivileged user.

#[allow(dead_code, reason = "the other tests use the rest")]
#[path = "../support/mod.rs"]
mod support;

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
mod reading;
mod rogue_workers;
mod secrets;
mod setup;
mod surroundings;
mod tabs;
mod task;
mod vault;
