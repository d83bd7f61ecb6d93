//! `guichet audit`: attempts forbidden things under each policy, on this machine.

mod html;
mod plan;
mod subject;
mod trial;

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::rc::Rc;

use guichet_core::supervisor::Supervisor;
use guichet_policy::Grants;
use guichet_protocol::probe::Layer;
use guichet_protocol::sha256_hex;
use guichet_sandbox::kernel;
use serde::Serialize;

use super::Status;
use super::scratch::{self, Scratch};
use super::terminal::{self, counted, paragraph, shown};
use crate::signing::Signer;
use guichet_core::StartError;
use guichet_server::Settings;
use subject::Subject;

#[derive(clap::Args)]
pub struct Arguments {
    /// Print one JSON object
    #[arg(long)]
    json: bool,

    /// Also write a self-contained, printable page
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,

    /// Sign that page with this SSH key, into FILE.sig
    #[arg(long, value_name = "KEY", requires = "html")]
    sign: Option<PathBuf>,

    #[command(flatten)]
    settings: Box<Settings>,
}

#[derive(Serialize)]
struct Report {
    passed: bool,
    machine: String,
    time: String,
    release: &'static str,
    kernel: String,
    architecture: &'static str,
    landlock_abi: u32,
    binary_sha256: String,
    worker_sha256: String,
    policies: Vec<PolicyHash>,
    #[serde(flatten)]
    subject: Subject,
    probes: Vec<Finding>,
}

#[derive(Serialize)]
struct PolicyHash {
    name: &'static str,
    sha256: String,
}

/// One attempt, under one policy, in each setting.
#[derive(Serialize)]
struct Finding {
    policy: &'static str,
    /// Whether the policy had every grant.
    all_grants: bool,
    probe: &'static str,
    attempt: &'static str,
    /// It was stopped as in service, and by each layer that must stop it alone.
    blocked: bool,
    control_succeeded: bool,
    stopped_by: Vec<Layer>,
    got_past: Vec<Layer>,
    /// Why the attempt could not be made, in which case it does not count as blocked.
    error: Option<&'static str>,
}

impl Finding {
    fn holds(&self) -> bool {
        self.blocked && self.control_succeeded
    }

    fn subject(&self) -> String {
        format!("{}{}", self.policy, if self.all_grants { ", all grants" } else { "" })
    }

    fn outcome(&self) -> String {
        let names = |layers: &[Layer]| {
            layers.iter().map(|layer| layer.code()).collect::<Vec<_>>().join(", ")
        };
        match self.error {
            Some(error) => format!("NOT TRIED: {error}"),
            None if !self.got_past.is_empty() => format!("GOT PAST {}", names(&self.got_past)),
            None if !self.blocked => "GOT THROUGH".into(),
            None if !self.control_succeeded => "CONTROL FAILED".into(),
            None => names(&self.stopped_by),
        }
    }
}

pub fn run(arguments: Arguments) -> Result<Status, String> {
    let subject = Subject::of(*arguments.settings)?;
    let landlock_abi = match kernel::require_sandbox() {
        Ok(abi) => abi,
        Err(cause) => {
            terminal::complain(&StartError::from(cause).to_string());
            return Ok(Status::No);
        }
    };
    let at_page =
        |error| format!("{}: {error}", arguments.html.as_deref().map(shown).unwrap_or_default());
    let page = arguments.html.as_ref().map(File::create).transpose().map_err(at_page)?;
    let binary = std::fs::read("/proc/self/exe")
        .map_err(|error| format!("cannot read this binary: {error}"))?;
    let binary_sha256 = sha256_hex(binary);
    let supervisor = Supervisor::open()?;
    let worker_sha256 = supervisor.worker_sha256().ok_or("cannot read the worker")?;
    let signing = arguments.sign.as_ref().zip(arguments.html.as_ref());
    let signer = signing.map(|(key, page)| Signer::start(key, page)).transpose();
    let signer = signer.map_err(|problem| format!("--sign: {problem}"))?;
    scratch::leave_root()?;

    let probes = guichet_core::block_on(attempt_all(supervisor.into(), &subject, landlock_abi))??;
    let system = nix::sys::utsname::uname().map_err(|error| error.to_string())?;
    let report = Report {
        passed: probes.iter().all(Finding::holds),
        machine: system.nodename().to_string_lossy().into(),
        time: guichet_core::timestamp(),
        release: env!("CARGO_PKG_VERSION"),
        kernel: system.release().to_string_lossy().into(),
        architecture: std::env::consts::ARCH,
        landlock_abi,
        binary_sha256,
        worker_sha256,
        policies: (subject.processes.iter().map(|process| process.name))
            .map(|name| PolicyHash {
                name: name.code(),
                sha256: sha256_hex(guichet_policy::text(name)),
            })
            .collect(),
        subject,
        probes,
    };
    if let Some(mut file) = page {
        let page = html::page(&report);
        file.write_all(page.as_bytes()).map_err(at_page)?;
        let signed = signer.map_or(Ok(()), |signer| signer.sign(page.as_bytes()));
        signed
            .map_err(|problem| format!("--sign: the page is written, but NOT signed: {problem}"))?;
    }
    if arguments.json {
        say!("{:#}", serde_json::json!(report));
    } else {
        print(&report);
    }
    Ok(report.passed.into())
}

async fn attempt_all(
    supervisor: Rc<Supervisor>,
    subject: &Subject,
    landlock_abi: u32,
) -> Result<Vec<Finding>, String> {
    supervisor.check().await.map_err(StartError::from)?;
    let scratch = Rc::new(Scratch::new()?);
    let mut trials = Vec::new();
    for name in subject.processes.iter().map(|process| &process.name) {
        for case in
            plan::cases(guichet_policy::embedded(*name), subject.broker_grants(), landlock_abi)
        {
            let is_slow = case.is_slow();
            let trial = trial::run(Rc::clone(&supervisor), *name, case, Rc::clone(&scratch));
            // Those that wait out a deadline all start now, and wait together.
            let trial: std::pin::Pin<Box<dyn Future<Output = Finding>>> = if is_slow {
                let started = tokio::task::spawn_local(trial);
                Box::pin(async { started.await.expect("no trial is aborted, and none panics") })
            } else {
                Box::pin(trial)
            };
            trials.push(trial);
        }
    }
    let mut findings = Vec::new();
    terminal::in_parallel(trials.into_iter(), |finding| findings.push(finding)).await;
    Ok(findings)
}

fn print(report: &Report) {
    say!(
        "Guichet {} on {}: Linux {}, {}, Landlock ABI {}",
        report.release,
        terminal::inert(&report.machine),
        report.kernel,
        report.architecture,
        report.landlock_abi
    );
    say!("  {:<20}sha256 {}", "binary", report.binary_sha256);
    say!("  {:<20}sha256 {}", "worker", report.worker_sha256);
    for policy in &report.policies {
        say!("  {:<20}sha256 {}", format!("{}.toml", policy.name), policy.sha256);
    }
    if let Some(deployed) = &report.subject.deployment {
        say!("\n  {:<20}{}", "grants", grant_names(&deployed.grants));
        deployed.settings.iter().for_each(|(name, text)| paragraph(&format!("  {name:<20}"), text));
    }
    for findings in report.probes.chunk_by(|a, b| a.subject() == b.subject()) {
        say!("\n{:<60}{:<11}stopped by", findings[0].subject(), "control");
        for finding in findings {
            let control = if finding.control_succeeded { "succeeded" } else { "FAILED" };
            say!(
                "  {:<18}{:<40}{control:<11}{}",
                finding.probe,
                finding.attempt,
                finding.outcome()
            );
        }
    }
    say!();
    paragraph("", &conclusion(report));
}

fn grant_names(grants: &Grants) -> String {
    let names = Vec::from_iter(grants.iter().map(guichet_policy::Grant::code));
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

fn conclusion(report: &Report) -> String {
    let attempts = counted(report.probes.len(), "attempt");
    match report.probes.iter().filter(|finding| !finding.holds()).count() {
        0 => format!("Passed. All {attempts} were stopped, and each succeeded when unconfined."),
        failed => format!(
            "FAILED. Of {attempts}, {failed} got through, got past a layer that must stop them alone, or \
             had no working control. Do not rely on this binary on this machine."
        ),
    }
}
