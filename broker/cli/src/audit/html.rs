//! The audit's report as one page, with no script and nothing to fetch.

use guichet_policy::Role;
use maud::{Markup, html};

use super::subject::Process;
use super::{Finding, Report, conclusion};

const LAYERS: [(&str, &str); 5] = [
    ("landlock", "The kernel refused access to the file, port or process."),
    ("seccomp", "The kernel killed the process at the syscall."),
    ("limits", "A resource limit made the call fail."),
    ("supervisor", "The broker killed the worker and discarded its reply."),
    ("–", "Not attempted: this process has no such limit, or needs the thing for its job."),
];

pub fn page(report: &Report) -> String {
    let processes = &report.subject.processes;
    let workers: Vec<_> = processes.iter().filter(|it| it.role == Role::Worker).collect();
    let body = html! {
        p class={ "verdict " (verdict(report.passed)) } { (conclusion(report)) }
        dl.facts {
            dt { "Machine" } dd { (report.machine) }
            dt { "Time" } dd { (report.time) }
            dt { "Release" } dd { (report.release) }
            dt { "Kernel" } dd { "Linux " (report.kernel) ", " (report.architecture) }
            dt { "Landlock ABI" } dd { (report.landlock_abi) }
        }
        @if let Some(deployed) = &report.subject.deployment {
            h2 { "This deployment" }
            dl.legend {
                dt { "grants" } dd { (super::grant_names(&deployed.grants)) }
                @for (name, text) in &deployed.settings { dt { (name) } dd { (text) } }
            }
        }
        h2 { "Processes" }
        p {
            "The broker talks to the host and parses no document. Each worker is a fresh process that \
             confines itself before it interprets a byte. A worker's disclosure bound is the most that it \
             could tell the agent if a hostile input took it over. Content means text or pixels, which \
             have no such bound."
        }
        (diagram(&workers))
        dl.legend {
            @for it in &workers { dt { (it.name.code()) } dd { (it.disclosed.sentence()) } }
        }
        h2 { "Syscalls" }
        p { "These are all that each process may make while it parses or serves." }
        table.rows {
            @for it in processes.iter().filter(|it| !it.syscalls.is_empty()) {
                tr { th.name scope="row" { (it.name.code()) } td.number { (it.syscalls.len()) } td { code { (it.syscalls.join(" ")) } } }
            }
        }
        h2 { "Attempts" }
        p {
            "A real worker made each attempt on a target of its own making: once unconfined, as a \
             control; once under each layer alone; and once under all of them. A cell names the layers \
             that each stopped it alone. Processes with the same results share a column."
        }
        (matrix(&report.probes))
        dl.legend { @for (layer, meaning) in LAYERS { dt { (layer) } dd { (meaning) } } }
        h2 { "What this does not show" }
        p {
            "It does not show that the kernel has no flaw, that a worker's verdict is right, or that the \
             host, root and other processes of the same user are contained. "
            code { "guichet policy explain" } " gives every rule."
        }
        h2 { "SHA-256 of what was audited" }
        dl.facts {
            dt { "guichet" } dd { (report.binary_sha256) }
            dt { "guichet-worker" } dd { (report.worker_sha256) }
            @for it in &report.policies { dt { (it.name) ".toml" } dd { (it.sha256) } }
        }
    };
    crate::page::whole("Guichet sandbox audit", &body)
}

fn verdict(has_passed: bool) -> &'static str {
    if has_passed { "passed" } else { "failed" }
}

fn matrix(findings: &[Finding]) -> Markup {
    let results =
        |column: &[Finding]| Vec::from_iter(column.iter().map(|it| (it.attempt, it.outcome())));
    let mut columns = Vec::<(Vec<String>, &[Finding])>::new();
    for column in findings.chunk_by(|a, b| a.subject() == b.subject()) {
        match columns.iter_mut().find(|(_, known)| results(known) == results(column)) {
            Some((names, _)) => names.push(column[0].subject()),
            None => columns.push((vec![column[0].subject()], column)),
        }
    }
    let attempts =
        super::plan::attempts().filter(|attempt| findings.iter().any(|it| it.attempt == *attempt));
    html! {
        table.matrix {
            thead { tr {
                th scope="col" { "Attempt" }
                @for (names, _) in &columns { th scope="col" { (names.join("; ")) } }
            } }
            @for attempt in attempts { tr {
                th scope="row" { (attempt) }
                @for (_, column) in &columns {
                    @match column.iter().find(|finding| finding.attempt == attempt) {
                        Some(finding) => td class=(verdict(finding.holds())) { (finding.outcome()) },
                        None => td { "–" },
                    }
                }
            } }
        }
    }
}

fn diagram(workers: &[&Process]) -> Markup {
    const PITCH: usize = 58;
    let height = PITCH * workers.len().max(1) + 8;
    let middle = height / 2;
    let node = |class: &str, (x, y, width): (usize, usize, usize), name: &str, detail: &str| {
        html! {
            rect class=(class) x=(x) y=(y - 23) width=(width) height="46" rx="4" {}
            text.name x=(x + width / 2) y=(y - 3) { (name) }
            text x=(x + width / 2) y=(y + 14) { (detail) }
        }
    };
    html! {
        svg viewBox={ "0 0 830 " (height) } role="img" aria-label="The host talks to the broker, which hears from confined workers" {
            path d={ "M131 " (middle) "H210" } {}
            text x="170" y=(middle - 8) { "MCP, stdio" }
            (node("outside", (1, middle, 130), "host, agent", "not confined"))
            (node("confined", (210, middle, 120), "broker", "checks each reply"))
            @for (position, worker) in workers.iter().enumerate() {
                @let y = PITCH * position + PITCH / 2 + 4;
                path d={ "M330 " (middle) "H345V" (y) "H660" } {}
                text x="502" y=(y - 8) { (worker.disclosed.label()) }
                (node("confined", (660, y, 169), &format!("{} worker", worker.name.code()), &format!("{} syscalls", worker.syscalls.len())))
            }
        }
    }
}
