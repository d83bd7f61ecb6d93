//! A `guichet-worker` that a hostile input has taken over. Tests put it beside the real broker.

mod browser;
mod catalog;
mod checks;
mod conduct;
mod evidence;
mod export;

use guichet_protocol::Task;
use guichet_protocol::browser::Task::{Count, Drive, Read};
use guichet_protocol::browser::driver::Link;
use guichet_protocol::catalog::Question::GetComponent;
use guichet_protocol::catalog::Task::Ask;
use guichet_protocol::checks::Task::Answer;
use guichet_sandbox::life;

fn main() -> ! {
    life::run(|task, worker| {
        let page_conduct = match &task {
            Task::Browser(Read(task)) => browser::conduct_in(&task.capture.snapshot),
            Task::Browser(Count(capture)) => browser::conduct_in(&capture.snapshot),
            _ => None,
        };
        match (&task, page_conduct) {
            (Task::Export(task), _) => export::serve(task, worker),
            (Task::Evidence(task), _) => evidence::serve(task, worker),
            (Task::Catalog(Ask { question: GetComponent(asked), .. }), _) => {
                catalog::serve(asked, worker)
            }
            (Task::Checks(Answer(work)), _) => checks::serve(work, worker),
            (Task::Browser(Drive(Link::Socket)), _) => browser::drive(worker),
            (Task::Browser(Read(_)), Some(conduct)) => browser::read(conduct, worker),
            (Task::Browser(Count(_)), Some(conduct)) => browser::count(conduct, worker),
            _ => guichet_workers::serve(task, worker),
        }
    })
}
