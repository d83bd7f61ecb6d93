//! The browser toolset's workers: one that can act and does not read, and one that
//! reads and cannot act.

mod driver;
pub mod reader;

use guichet_protocol::Refusal;
use guichet_protocol::browser::Task;

use crate::life::Unsealed;

pub fn serve(task: Task, worker: Unsealed) -> Result<(), Refusal> {
    match task {
        Task::Drive(link) => driver::serve(link, worker),
        Task::Read(task) => reader::serve(*task, worker),
        Task::Count(capture) => reader::counter::serve(&capture, worker),
    }
}
