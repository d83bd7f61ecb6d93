//! The browser's workers. Each misbehaves as the word after `conduct-` says, in a page or an address.

use guichet_protocol::Refusal;
use guichet_protocol::browser::Counts;
use guichet_protocol::browser::driver::{Command, Document, Done, Order, Report, Tab};
use guichet_protocol::browser::reader::{Counters, Observation, Reading, Viewport};
use guichet_sandbox::life::{Unsealed, read_frame, send};

use crate::conduct::misbehave_in_general;

pub fn conduct_in(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once("conduct-")?;
    rest.split(|c: char| !c.is_ascii_lowercase() && c != '-').next()
}

/// It has no browser, and makes up its tab.
pub fn drive(worker: Unsealed) -> Result<(), Refusal> {
    worker.seal()?;
    let mut document =
        Document { tab: "TAB".into(), loader: "LOADER".into(), origin: String::new() };
    while let Some(Order::Run(command)) = read_frame() {
        let mut done = Done { detail: document.tab.clone(), ..Done::default() };
        let mut tab_count = usize::from(!matches!(command, Command::Attach));
        if let Command::Navigate { url, .. } = &command {
            let conduct = conduct_in(url).unwrap();
            misbehave_in_general(conduct);
            document.origin = url[..url.find("/conduct-").unwrap()].into();
            done.detail.clone_from(&document.loader);
            match conduct {
                "overlong-detail" => done.detail = "CANARY-7f3a".repeat(1_000),
                "too-many-tabs" => tab_count = 1_000,
                _ => {}
            }
        }
        done.tabs = vec![Tab { document: document.clone(), ..Tab::default() }; tab_count];
        send(&Report::Done(Box::new(done)));
    }
    Ok(())
}

pub fn read(conduct: &str, worker: Unsealed) -> Result<(), Refusal> {
    worker.seal()?;
    misbehave_in_general(conduct);
    let mut observation = Observation {
        url: String::new(),
        title: "Made up".into(),
        viewport: Viewport { width: 1, height: 1, scroll_x: 0, scroll_y: 0, content_height: 1 },
        tree: Vec::new(),
        elements: Vec::new(),
        image: None,
        counters: Counters::default(),
    };
    match conduct {
        "overlong-title" => observation.title = "CANARY-7f3a".repeat(1_000),
        "too-many-lines" => observation.tree = vec!["CANARY-7f3a".into(); 50_000],
        _ => {}
    }
    let reading = Reading { observation: Some(observation), ..Reading::default() };
    send(&reading);
    if conduct == "answers-twice" {
        send(&reading);
    }
    Ok(())
}

pub fn count(conduct: &str, worker: Unsealed) -> Result<(), Refusal> {
    if conduct == "sends-a-reading" {
        return read(conduct, worker);
    }
    worker.seal()?;
    let links = if conduct == "counts-out-of-range" { Counts::MAX + 1 } else { 7 };
    send(&Counts { links, buttons: 0, fields: 0, sensitive_fields: 0, frames: 0 });
    Ok(())
}
