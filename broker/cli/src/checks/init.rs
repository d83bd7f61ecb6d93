//! `guichet checks init`: drafts a checks file for a folder, or for a page.

use std::os::fd::{AsFd, BorrowedFd};
use std::path::Path;

use guichet_checks::Folder;
use guichet_core::{Gate, JobError, Permit};
use guichet_protocol::checks::{Draft, Page, Source, Task};

use super::{examine, pages};
use crate::terminal::{Clock, inert, shown};

const HEADING: &str = include_str!("heading.toml");
const FOLDER_LINE: &str = "folder = \"@folder@\"\n";

pub fn of_folder(path: &Path) -> Result<String, String> {
    if path.to_str().is_some_and(guichet_checks::is_an_address) {
        return Err("to draft from a page, add --browser PROFILE".into());
    }
    let folder = Folder::open(path).map_err(|problem| format!("{} {problem}", shown(path)))?;
    let absolute = guichet_sandbox::paths::resolved(path);
    let absolute = absolute.to_str().filter(|text| inert(text) == *text);
    let absolute = absolute.ok_or("the folder's path is not plain text; rename it")?;
    let text = crate::as_operator(async |gate, permit| {
        draft(&gate, permit, Task::Draft, folder.as_fd()).await
    })??;
    // A JSON string without control characters is a TOML string too.
    let heading =
        HEADING.replace(FOLDER_LINE, &format!("folder = {}\n", serde_json::json!(absolute)));
    Ok(format!("{heading}\n{}", text.trim_start()))
}

pub fn of_page(profile: &Path, address: &str) -> Result<String, String> {
    if !guichet_checks::is_an_address(address) {
        return Err(
            "with --browser, give a page's whole address, as https://app.example.com/users".into(),
        );
    }
    let name = || "draft".to_owned();
    let mut sources =
        [Source { name: name(), file: name(), page: Some(Page::at(address)), ..Source::default() }];
    let text = crate::as_operator(async |gate, permit| {
        let (folder, _) = pages::fetch(profile, &gate, &mut sources).await?;
        match sources {
            [Source { problem: Some(problem), .. }] => Err(inert(&problem)),
            [source] => draft(&gate, permit, Task::DraftPage(source.into()), folder.as_fd()).await,
        }
    })??;
    Ok(format!("{}\n{}", HEADING.replace(FOLDER_LINE, ""), text.trim_start()))
}

async fn draft(
    gate: &Gate,
    permit: Permit,
    task: Task,
    folder: BorrowedFd<'_>,
) -> Result<String, String> {
    let drafting = async {
        let (worker, _) =
            gate.start(permit, guichet_protocol::Task::Checks(task), &[folder]).await?;
        Ok::<_, JobError>(worker.answer::<Draft>().await?.text)
    };
    Clock::start().during("Drafting", drafting).await.map_err(examine::explain)
}
