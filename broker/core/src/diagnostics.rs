//! The operator's diagnostics, on standard error. Hosts store that stream, so an event holds no
//! free text: only a step from the list below, and three numbers.

use std::fmt::{self, Write as _};
use std::io::Write as _;
use std::time::Duration;

use guichet_protocol::{Refusal, closed_list};
use guichet_sandbox::os;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

const PANICKED: i32 = 101;

closed_list! {
    /// What an event is about. An event may also name a step by which a process confines itself.
    pub enum Activity {
        OpenWorker = "open_worker",
        Spawn = "spawn",
        Greet = "greet",
        Charge = "charge",
        Replay = "replay",
        Reply = "reply",
        Journal = "journal",
        Wall = "wall",
    }
}

/// Events are dropped unless `is_on`. A panic's message is always dropped, since it could quote
/// private text.
pub fn start(is_on: bool) {
    std::panic::set_hook(Box::new(|panic| {
        let (file, line) = panic.location().map_or(("", 0), |place| (place.file(), place.line()));
        say(&format!("internal error at {file}:{line}"));
        os::exit_now(PANICKED)
    }));
    if is_on {
        let _ = tracing::subscriber::set_global_default(ClosedFields);
    }
}

pub fn done(activity: Activity, duration: Option<Duration>, bits: Option<u32>) {
    let duration_us =
        duration.map(|duration| u64::try_from(duration.as_micros()).unwrap_or(u64::MAX));
    tracing::info!(step = activity.code(), duration_us, bits);
}

pub fn failed(activity: Activity, error: &std::io::Error) {
    tracing::warn!(step = activity.code(), errno = error.raw_os_error());
}

pub fn not_confined(refusal: Refusal) {
    if let Some(step) = refusal.step {
        tracing::warn!(step = step.code(), errno = refusal.errno);
    }
}

/// The one function that writes to standard error while the server runs.
pub fn say(line: &str) {
    let _ = writeln!(std::io::stderr(), "{line}");
}

/// Prints only the step and the three numbers, whichever crate an event comes from.
struct ClosedFields;

struct Line(String);

impl Visit for Line {
    fn record_str(&mut self, field: &Field, value: &str) {
        let activities = Activity::ALL.iter().map(|it| it.code());
        let mut steps = activities.chain(guichet_protocol::Step::ALL.iter().map(|it| it.code()));
        if field.name() == "step" && steps.any(|step| step == value) {
            let _ = write!(self.0, " step={value}");
        }
    }

    fn record_i64(&mut self, field: &Field, value: i64) {
        self.record_u64(field, value.unsigned_abs());
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        if ["errno", "duration_us", "bits"].contains(&field.name()) {
            let _ = write!(self.0, " {field}={value}");
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}
}

impl Subscriber for ClosedFields {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.is_event()
    }

    fn event(&self, event: &Event) {
        let mut line = Line(event.metadata().level().to_string());
        event.record(&mut line);
        say(&line.0);
    }

    // No span is ever enabled.
    fn new_span(&self, _: &Attributes) -> Id {
        Id::from_u64(1)
    }
    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}
