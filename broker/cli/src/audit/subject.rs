//! What is audited: every policy, or one deployment.

use guichet_policy::{Grants, PolicyName, Role};
use guichet_server::Settings;
use serde::Serialize;

use crate::policy::{Deployment, Disclosed};

#[derive(Serialize)]
pub struct Subject {
    /// Absent when every policy is audited.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub deployment: Option<Deployed>,
    pub processes: Vec<Process>,
}

#[derive(Serialize)]
pub struct Deployed {
    pub grants: Grants,
    /// What the flags give the agent, in plain words. The budget is among them.
    pub settings: Vec<(&'static str, String)>,
}

#[derive(Serialize)]
pub struct Process {
    pub name: PolicyName,
    pub role: Role,
    /// Those that it may make while it parses or serves.
    pub syscalls: Vec<String>,
    pub disclosure_bits: Option<u32>,
    pub disclosure_bytes: Option<u32>,
    #[serde(skip)]
    pub disclosed: Disclosed,
}

impl Subject {
    pub fn of(settings: Settings) -> Result<Self, String> {
        let is_whole = Settings { user: None, ..settings.clone() } == Settings::default();
        let settings = if is_whole { settings } else { settings.resolve()? };
        let (deployment, grants) = (Deployment::of(&settings), settings.grants());
        if let Some(Err(problem)) = &deployment.checks {
            return Err(problem.clone());
        }
        let considered = if is_whole { Grants::all() } else { grants.clone() };
        let process = |name: &PolicyName| {
            let policy = guichet_policy::parsed(*name);
            let disclosed = Disclosed::of(&policy, &grants, &considered);
            Process {
                name: *name,
                role: policy.role,
                syscalls: policy.allowed_syscalls(&grants).into_iter().map(Into::into).collect(),
                disclosure_bits: disclosed.bits,
                disclosure_bytes: disclosed.bits.map(|bits| bits.div_ceil(8)),
                disclosed,
            }
        };
        let names = PolicyName::ALL.iter().filter(|name| is_whole || deployment.runs(**name));
        Ok(Self {
            processes: names.map(process).collect(),
            deployment: (!is_whole).then(|| Deployed { settings: deployment.rows(), grants }),
        })
    }

    /// Each set of grants that the broker is tried with.
    pub fn broker_grants(&self) -> Vec<Grants> {
        match &self.deployment {
            Some(deployed) => vec![deployed.grants.clone()],
            None => vec![Grants::default(), Grants::all()],
        }
    }
}
