//! An access review of Gitea's 120 users: one check, beside `@playwright/mcp` reading the three pages.

use std::cell::RefCell;
use std::time::Duration;

use serde_json::json;

use crate::browser::Peer;
use crate::support::browser::Desk;
use crate::{Plot, medians, milliseconds, timed};

const PAGES: usize = 3;
const MAX_BYTES: usize = 1_000;

pub fn run(plot: &mut Plot) -> bool {
    let (mut desk, gitea) = Desk::reviewing_gitea();
    desk.serve_checks(&[]);
    // This signs in, and the peer's browser is given the same cookies.
    desk.outcomes();
    let peer = Peer::playwright(&desk);
    let cookies = desk.browser.command("about:blank", "Network.getAllCookies", json!({}));
    peer.browser.command("about:blank", "Network.setCookies", cookies);
    let (desk, peer) = (RefCell::new(desk), RefCell::new(peer));

    let ours = || {
        let answer = desk.borrow_mut().ask("run_checks", json!({ "ids": ["admins-have-mfa"] }));
        assert_eq!(answer["results"][0]["failing"], 1, "{answer}");
        answer.to_string().len()
    };
    let theirs = || {
        let read = |page| {
            let address = format!("{}/-/admin/users?page={page}", gitea.origin);
            let loaded = peer.borrow_mut().call(0, Some(&address));
            loaded + &peer.borrow_mut().call(1, None)
        };
        let text = String::from_iter((1..=PAGES).map(read));
        assert!(text.contains("user113"));
        text.len()
    };
    let bytes = [ours(), theirs()];
    let mut jobs: [Box<dyn FnMut() -> Duration>; 2] =
        [Box::new(|| timed(ours)), Box::new(|| timed(theirs))];
    let times = medians(&mut jobs);

    let ratio = times[0].div_duration_f64(times[1]);
    println!("\n| Server | Calls | Sent to the model | Time |\n|---|---|---|---|");
    println!("| guichet | 1 | {} bytes | {} |", bytes[0], milliseconds(times[0]));
    println!(
        "| playwright-mcp | {} | {} KB | {} |",
        2 * PAGES,
        bytes[1] / 1000,
        milliseconds(times[1])
    );
    println!("| Of the peer | | | {ratio:.2} (target 1) |");
    plot.heading("A review of Gitea, against @playwright/mcp");
    plot.bar("Find the administrator without 2FA", ratio.recip(), Some(1.0));
    ratio <= 1.0 && bytes[0] < MAX_BYTES
}
