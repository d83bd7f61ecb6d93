//! The broker's side of the driver: orders out, and reports in at any time.

use std::os::fd::{AsFd, OwnedFd};
use std::rc::Rc;

use guichet_protocol::browser::driver::{self, Command, Done, Held, Order, Report, Trouble};
use guichet_protocol::{Task, browser, frame};
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe;
use tokio::sync::{Mutex, Semaphore, mpsc, oneshot};
use tokio::task::{JoinHandle, spawn_local};
use tokio::time::timeout;

use super::failure::{Code, Failure, Result};
use super::session::Session;
use super::tab_file::Entry;
use crate::worker::{self, Worker};

/// More held requests than this come from a page that asks faster than it is answered.
const MAX_HELD: usize = 64;

type Orders = Rc<Mutex<pipe::Sender>>;

/// Dropping it kills the driver, which ends the connection.
pub struct Link {
    orders: Orders,
    done: Mutex<mpsc::Receiver<Box<Done>>>,
    listener: JoinHandle<()>,
    /// Tells this connection's tabs from those of an earlier one.
    pub instance: String,
    /// Its tabs, as the vault has them.
    pub recorded: std::cell::RefCell<Vec<Entry>>,
    pub product: std::cell::OnceCell<String>,
}

impl Drop for Link {
    fn drop(&mut self) {
        self.listener.abort();
    }
}

async fn send(orders: &Orders, order: &Order) -> Option<()> {
    orders.lock().await.write_all(&frame::encode(order)?).await.ok()
}

impl Session {
    pub async fn attach(self: &Rc<Self>) -> Result<Rc<Link>> {
        if let Some(link) = self.link.borrow().clone() {
            return Ok(link);
        }
        let (kind, connection) = self.usher.connect().await?;
        let (started, orders) = oneshot::channel();
        let (reports, done) = mpsc::channel(1);
        let listener = spawn_local(Rc::clone(self).listen(kind, connection, started, reports));
        let link = Rc::new(Link {
            orders: orders.await.map_err(|_| {
                Code::InternalError.adding("The browser driver could not be started.")
            })?,
            done: Mutex::new(done),
            listener,
            instance: crate::random_hex::<8>(),
            recorded: std::cell::RefCell::default(),
            product: std::cell::OnceCell::new(),
        });
        self.link.replace(Some(Rc::clone(&link)));
        let attached = self.run(Command::Attach).await.inspect_err(|_| self.detach())?;
        link.product.get_or_init(|| attached.detail);
        Ok(link)
    }

    /// Tab ids and snapshots end with the connection.
    pub fn detach(&self) {
        self.link.take();
        self.tabs.borrow_mut().forget_own();
        self.counted.forget_all();
    }

    pub fn detach_if_lost(&self) {
        if self.link.borrow().as_ref().is_some_and(|link| link.listener.is_finished()) {
            self.detach();
        }
    }

    /// While attached, the operator's own downloads are denied, so no driver idles.
    pub fn detach_if_idle(&self) {
        if self.tabs.borrow().own.is_empty() {
            self.detach();
        }
    }

    /// Runs one command, and takes a trouble for a failure.
    pub async fn run(&self, command: Command) -> Result<Done> {
        let done = self.attempt(command).await?;
        done.trouble.map_or(Ok(()), |trouble| Err(self.failure(trouble, &done.detail)))?;
        Ok(done)
    }

    /// A command is never sent twice.
    pub async fn attempt(&self, command: Command) -> Result<Done> {
        let link = self.link.borrow().clone().ok_or(Code::BrowserUnreachable)?;
        let exchange = async {
            // A driver that has given up has said why, and reads no more.
            let _ = send(&link.orders, &Order::Run(command)).await;
            link.done.lock().await.recv().await
        };
        let mut exchange = std::pin::pin!(exchange);
        let done = loop {
            let questions = self.discovery.progress();
            match timeout(worker::deadline(&self.driver_policy, &self.grants), &mut exchange).await
            {
                Err(_) if self.discovery.has_held_up(questions) => {}
                ended => break ended.ok().flatten(),
            }
        };
        match done {
            Some(done) if done.trouble != Some(Trouble::Lost) => {
                let adopted = self.tabs.borrow_mut().update(&done.tabs);
                adopted
                    .iter()
                    .for_each(|id| self.notice(format!("A pop-up was adopted as tab {id}.")));
                Ok(*done)
            }
            _ => {
                self.detach();
                Err(Code::BrowserUnreachable.into())
            }
        }
    }

    async fn listen(
        self: Rc<Self>,
        kind: driver::Link,
        connection: OwnedFd,
        started: oneshot::Sender<Orders>,
        done: mpsc::Sender<Box<Done>>,
    ) {
        let task = Task::Browser(browser::Task::Drive(kind));
        let Ok((mut driver, orders)) =
            Worker::start_resident(&self.driver_policy, &self.grants, task, connection.as_fd())
                .await
        else {
            return;
        };
        drop(connection);
        let orders = Rc::new(Mutex::new(orders));
        let _ = started.send(Rc::clone(&orders));
        let room = std::sync::Arc::new(Semaphore::new(MAX_HELD));
        while let Ok(report) = driver.receive().await {
            match report {
                Report::Held(held) => {
                    let Ok(place) = std::sync::Arc::clone(&room).acquire_owned().await else {
                        return;
                    };
                    let verdict = Rc::clone(&self).give_verdict(held, Rc::clone(&orders));
                    spawn_local(async move { (verdict.await, place) });
                }
                Report::Download(download) => self.file_download(&download),
                Report::Done(report) => drop(done.send(report).await),
            }
        }
    }

    async fn give_verdict(self: Rc<Self>, held: Held, orders: Orders) -> Option<()> {
        let refusal = self.judge_request(&held).await.err();
        let admits = refusal.is_none();
        refusal.into_iter().for_each(|refusal| self.tabs.borrow_mut().refused(&held.tab, refusal));
        send(&orders, &Order::Verdict { request: held.request, admits }).await
    }

    /// A tag, or the browser's name for an error. A page chooses its tags.
    fn label(&self, text: &str) -> Option<String> {
        let is_plain =
            text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b":_-".contains(&byte));
        Some(self.clean(text, 64)).filter(|_| is_plain && !text.is_empty())
    }

    pub fn load_failure(&self, label: &str) -> Failure {
        let label = self.label(label);
        let named = label.as_deref().unwrap_or_default();
        let cause = if named.contains("_CERT_") || named.contains("_SSL_") {
            "The site's certificate or secure connection was not accepted. Tell the user."
        } else if named.contains("_AUTH_") {
            "The site asks for HTTP authentication (401), which this server cannot answer. Tell the user."
        } else if named.contains("_HTTP_RESPONSE_CODE_") {
            "The site answered with an error status and no page. The origin is allowed: it may be tried again."
        } else {
            "The origin is allowed: check the address, or try again later."
        };
        Code::NavigationFailed.adding(format!("{named} {cause}").trim_start()).with("reason", label)
    }

    pub fn failure(&self, trouble: Trouble, detail: &str) -> Failure {
        let label = |text| self.label(text);
        match trouble {
            Trouble::Lost => Code::BrowserUnreachable.into(),
            Trouble::NotLoopback => Code::DebugEndpointNotLoopback.into(),
            Trouble::Taken => Code::BrowserUnreachable.saying("Another server is using the browser, which serves one at a time. Wait for it to close its tabs."),
            Trouble::Silent => Code::BrowserUnreachable.saying("The browser or the page did not answer within 30 seconds. A frozen tab can still be closed."),
            Trouble::Refused => Code::InternalError.adding("The browser refused a command."),
            Trouble::NoTab => Code::TabNotOwned.into(),
            Trouble::TooManyTabs => Code::LimitReached.saying("This server has 32 tabs open. Close one first."),
            Trouble::Dialog => Failure::dialog_open(),
            Trouble::Changed => Code::PageChangedDuringCapture.into(),
            Trouble::TooLarge => Code::CaptureUnavailable.saying("The page is too large to be read: its capture exceeds 30 MiB."),
            Trouble::Network => self.load_failure(detail),
            Trouble::NoNode => Code::ElementStale.into(),
            Trouble::Obscured => {
                let (tag, pseudo) = detail.split_once("::").unwrap_or((detail, ""));
                Code::ElementObscured.with("touched", json!({ "tag": label(tag), "pseudo": label(pseudo) }))
            }
            Trouble::Unsupported => Code::UnsupportedElement.into(),
            Trouble::TooLong => Code::UnsupportedElement.saying("The text is longer than this field takes. Nothing was typed."),
            Trouble::NotANumber => Code::UnsupportedElement.saying("This field takes only a number, written as 12.5 or -3, with no comma, space or unit. Nothing was typed."),
            Trouble::NoOption => Code::OptionNotFound.into(),
        }
    }
}
