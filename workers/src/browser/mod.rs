//! The browser toolset's workers: one that can act and does not read, and one that
//! reads and cannot act.

mod driver;
mod reader;

use std::os::fd::OwnedFd;

use guichet_protocol::Refusal;
use guichet_protocol::browser::Task;

pub fn serve(task: Task, handed: Vec<OwnedFd>) -> Result<(), Refusal> {
    match task {
        Task::Drive(link) => driver::serve(link, handed),
        Task::Read(task) => reader::serve(*task),
        Task::Count(capture) => reader::counter::serve(&capture),
    }
}
