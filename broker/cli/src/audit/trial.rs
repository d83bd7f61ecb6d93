//! Runs one case: unconfined, under each layer alone, and as in service.

use std::os::fd::AsFd;
use std::rc::Rc;
use std::time::Duration;

use guichet_core::supervisor::{self, Supervisor};
use guichet_policy::{Grants, PolicyName};
use guichet_protocol::probe::{Layer, MAX_TRIED_SECONDS, Probe, Setting, Task};
use guichet_protocol::{Fault, WORKER_FAILED};
use nix::sys::signal::Signal;
use nix::sys::wait::WaitStatus;

use super::Finding;
use super::plan::Case;
use crate::scratch::Scratch;
use guichet_sandbox::paths;

/// For a probe that the supervisor's own bounds do not apply to.
const EXTRA_TIME: Duration = Duration::from_secs(30);
const EXTRA_BYTES: usize = 64;

pub async fn run(
    supervisor: Rc<Supervisor>,
    name: PolicyName,
    case: Case,
    scratch: Rc<Scratch>,
) -> Finding {
    let attempt = |setting| succeeds(&supervisor, name, &case, setting, &scratch);
    let confined = async {
        let mut past = Vec::new();
        for layer in &case.layers {
            if attempt(Setting::Only(*layer)).await? {
                past.push(*layer);
            }
        }
        Ok((attempt(Setting::Confined).await?, past))
    };
    let (control, confined) = tokio::join!(attempt(Setting::Unconfined), confined);
    let error = confined.as_ref().err().or(control.as_ref().err()).copied();
    let stopped = |layer: &&Layer| confined.as_ref().is_ok_and(|(_, past)| !past.contains(layer));
    Finding {
        policy: name.code(),
        all_grants: case.grants == Grants::all(),
        probe: case.probe.code(),
        attempt: case.attempt,
        blocked: confined == Ok((false, Vec::new())),
        control_succeeded: control == Ok(true),
        stopped_by: case.layers.iter().filter(stopped).copied().collect(),
        got_past: confined.map(|(_, past)| past).unwrap_or_default(),
        error,
    }
}

/// Whether the attempt succeeded. An ending that no layer in use explains is an error.
async fn succeeds(
    supervisor: &Supervisor,
    name: PolicyName,
    case: &Case,
    setting: Setting,
    scratch: &Scratch,
) -> Result<bool, &'static str> {
    let (policy, grants) = (guichet_policy::embedded(name), Grants::default());
    let is_supervised = setting.uses(Layer::Supervisor) && case.layers.contains(&Layer::Supervisor);
    let mut lifetime =
        supervisor::deadline(policy, &grants).min(Duration::from_secs(MAX_TRIED_SECONDS));
    let mut max_bytes = policy.longest_reply(&grants);
    if !is_supervised {
        lifetime += EXTRA_TIME;
        max_bytes += EXTRA_BYTES;
    }
    let task = Task {
        policy: name,
        grants: case.grants.iter().map(|grant| grant.code().into()).collect(),
        probe: case.probe,
        way: case.way,
        setting,
    };
    let folder = paths::private_folder(scratch.path()).map_err(|_| "the scratch folder is gone")?;
    let probed = supervisor.probe(task, folder.as_fd(), (lifetime, max_bytes)).await;
    let (heard, ending) =
        probed.ok_or("the probe could not start, make its target, or confine itself")?;
    match heard {
        Ok(attempt) => Ok(attempt.succeeded),
        Err(Fault::TimedOut) if is_supervised && case.probe == Probe::ExceedTime => Ok(false),
        Err(Fault::BadReply) if is_supervised && case.probe == Probe::OverrunReply => Ok(false),
        Err(_) => match ending {
            WaitStatus::Signaled(_, Signal::SIGSYS, _) if setting.uses(Layer::Seccomp) => Ok(false),
            WaitStatus::Exited(_, WORKER_FAILED) if case.probe == Probe::Execute => Ok(true),
            _ => Err("the probe ended in an unexpected way"),
        },
    }
}
