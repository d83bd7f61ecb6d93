//! The broker's side of the driver: orders out, and reports in at any time.

use std::cell::{OnceCell, RefCell};
use std::os::fd::{AsFd, OwnedFd};
use std::rc::Rc;
use std::sync::Arc;

use guichet_core::{Gate, Permit, supervisor};
use guichet_policy::{Grant, Grants, PolicyName};
use guichet_protocol::browser::driver::{self, Command, Done, DriverError, Order, Report};
use guichet_protocol::{Task, browser, frame};
use guichet_vault::{Code, Result};
use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe;
use tokio::sync::{Mutex, Semaphore, mpsc, oneshot};
use tokio::task::{JoinHandle, spawn_local};
use tokio::time::timeout;

use super::approvals::Approvals;
use super::counted::CountedTabs;
use super::downloads::Downloads;
use super::driver_errors;
use super::notices::Notices;
use super::requests::Requests;
use super::scrubber::Scrubber;
use super::tabs::Tabs;
use super::usher::Usher;

/// More held requests than this come from a page that asks faster than it is answered.
const MAX_HELD: usize = 64;

type Orders = Rc<Mutex<pipe::Sender>>;

pub struct Driver {
    listener: Rc<Listener>,
    usher: Rc<Usher>,
    tabs: Rc<Tabs>,
    counted: Rc<CountedTabs>,
    approvals: Rc<Approvals>,
    scrubber: Rc<Scrubber>,
    notices: Rc<Notices>,
    link: RefCell<Option<Rc<Connection>>>,
}

/// Dropping it kills the driver, which ends the connection.
pub struct Connection {
    orders: Orders,
    done: Mutex<mpsc::Receiver<Box<Done>>>,
    listening: JoinHandle<()>,
    /// Tells this connection's tabs from those of an earlier one.
    pub instance: String,
    pub product: OnceCell<String>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.listening.abort();
    }
}

async fn send(orders: &Orders, order: &Order) -> Option<()> {
    orders.lock().await.write_all(&frame::encode(order)?).await.ok()
}

impl Driver {
    pub fn new(
        listener: Rc<Listener>,
        usher: &Rc<Usher>,
        (tabs, counted): (&Rc<Tabs>, &Rc<CountedTabs>),
        approvals: &Rc<Approvals>,
        (scrubber, notices): (&Rc<Scrubber>, &Rc<Notices>),
    ) -> Self {
        Self {
            listener,
            usher: usher.clone(),
            tabs: tabs.clone(),
            counted: counted.clone(),
            approvals: approvals.clone(),
            scrubber: scrubber.clone(),
            notices: notices.clone(),
            link: RefCell::default(),
        }
    }

    pub fn link(&self) -> Option<Rc<Connection>> {
        self.link.borrow().clone()
    }

    pub async fn attach(&self) -> Result<Rc<Connection>> {
        if let Some(link) = self.link() {
            return Ok(link);
        }
        let (kind, connection) = self.usher.connect().await?;
        let (started, orders) = oneshot::channel();
        let (reports, done) = mpsc::channel(1);
        let listening =
            spawn_local(Rc::clone(&self.listener).listen(kind, connection, started, reports));
        let link = Rc::new(Connection {
            orders: orders.await.map_err(|_| {
                Code::InternalError.adding(
                    "The browser driver could not be started. The operator reconnects the server.",
                )
            })?,
            done: Mutex::new(done),
            listening,
            instance: guichet_sandbox::kernel::random_hex::<8>(),
            product: OnceCell::new(),
        });
        self.link.replace(Some(Rc::clone(&link)));
        let attached = self.run(Command::Attach).await.inspect_err(|_| self.detach())?;
        link.product.get_or_init(|| attached.detail);
        Ok(link)
    }

    /// Tab ids and snapshots end with the connection.
    fn detach(&self) {
        self.link.take();
        self.tabs.forget_own();
        self.counted.forget_all();
    }

    pub fn detach_if_lost(&self) {
        if self.link().is_some_and(|link| link.listening.is_finished()) {
            self.detach();
        }
    }

    /// Detaches when idle, since the operator's own downloads are denied while a driver is
    /// attached.
    pub fn detach_if_idle(&self) {
        if self.tabs.own().is_empty() {
            self.detach();
        }
    }

    /// Runs one command, and turns an error from the driver into the call's error.
    pub async fn run(&self, command: Command) -> Result<Done> {
        let done = self.attempt(command).await?;
        match done.error {
            Some(error) => Err(driver_errors::explain(error, &done.detail, &self.scrubber)),
            None => Ok(done),
        }
    }

    /// A command is never sent twice.
    pub async fn attempt(&self, command: Command) -> Result<Done> {
        let link = self.link().ok_or(Code::BrowserUnreachable)?;
        let exchange = async {
            // A failed send is ignored: a driver that has stopped reading has already reported why.
            let _ = send(&link.orders, &Order::Run(command)).await;
            link.done.lock().await.recv().await
        };
        let mut exchange = std::pin::pin!(exchange);
        let deadline = supervisor::deadline(
            guichet_policy::embedded(PolicyName::Driver),
            &Grants::default().and(Grant::Browser),
        );
        let done = loop {
            let questions = self.approvals.progress();
            match timeout(deadline, &mut exchange).await {
                Err(_) if self.approvals.has_held_up(questions) => {}
                ended => break ended.ok().flatten(),
            }
        };
        match done {
            Some(done) if done.error != Some(DriverError::Lost) => {
                for (id, tab) in self.tabs.update(&done.tabs) {
                    self.counted.note_new(&tab.document.tab);
                    if tab.is_adopted && !self.counted.is_private(&tab.document.tab) {
                        self.notices.add(format!("A pop-up was adopted as tab {id}."));
                    }
                }
                Ok(*done)
            }
            _ => {
                self.detach();
                Err(Code::BrowserUnreachable.into())
            }
        }
    }
}

/// Starts a driver, and deals with what it reports between commands too.
pub struct Listener {
    gate: Rc<Gate>,
    permit: Permit,
    requests: Rc<Requests>,
    downloads: Rc<Downloads>,
}

impl Listener {
    pub fn new(
        (gate, permit): (&Rc<Gate>, Permit),
        requests: &Rc<Requests>,
        downloads: &Rc<Downloads>,
    ) -> Rc<Self> {
        Rc::new(Self {
            gate: gate.clone(),
            permit,
            requests: requests.clone(),
            downloads: downloads.clone(),
        })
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
            self.gate.start_resident(self.permit, task, connection.as_fd()).await
        else {
            return;
        };
        drop(connection);
        let orders = Rc::new(Mutex::new(orders));
        let _ = started.send(Rc::clone(&orders));
        let room = Arc::new(Semaphore::new(MAX_HELD));
        while let Ok(report) = driver.receive().await {
            match report {
                Report::Held(held) => {
                    let Ok(place) = Arc::clone(&room).acquire_owned().await else { return };
                    let (requests, orders) = (Rc::clone(&self.requests), Rc::clone(&orders));
                    spawn_local(async move {
                        let verdict = requests.judge(&held).await;
                        send(&orders, &Order::Verdict { request: held.request, verdict }).await;
                        drop(place);
                    });
                }
                Report::Download(download) => self.downloads.file(&download),
                Report::Done(report) => drop(done.send(report).await),
            }
        }
    }
}
