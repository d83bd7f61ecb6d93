//! The audit's report as one page, with no script and nothing to fetch.

use guichet_policy::{Grants, PolicyName, Role};

use super::{Finding, Report, conclusion};
use crate::policy::Disclosed;
use guichet_server::Settings;

pub fn page(report: &Report) -> String {
    let facts = [
        ("Time", report.time.clone()),
        ("Release", report.release.into()),
        ("Kernel", format!("Linux {}, {}", report.kernel, report.architecture)),
        ("Landlock ABI", report.landlock_abi.to_string()),
        ("Binary, SHA-256", report.binary_sha256.clone()),
        ("Worker, SHA-256", report.worker_sha256.clone()),
    ];
    let facts = facts.into_iter().map(|(name, value)| (name.to_owned(), value));
    let hashes =
        report.policies.iter().map(|it| (format!("{}.toml, SHA-256", it.name), it.sha256.clone()));
    let facts: String = facts
        .chain(hashes)
        .map(|(name, value)| format!("<dt>{}</dt><dd>{}</dd>\n", escape(&name), escape(&value)))
        .collect();
    let workers = workers();
    let bounds: String = workers
        .iter()
        .map(|worker| {
            format!(
                "<dt>{}</dt><dd>{}</dd>\n",
                escape(worker.name),
                escape(&worker.disclosed.sentence())
            )
        })
        .collect();
    let body = format!(
        r#"<p class="verdict {class}">{conclusion}</p>
<dl class="facts">
{facts}</dl>
<h2>Processes</h2>
<p>The broker talks to the host and parses no document. Each worker is a fresh process that confines
itself before it interprets a byte. Its bound is the most that it could say if a hostile input took
it over. Content is text or pixels, which have no such bound.</p>
{diagram}
<dl class="legend">
{bounds}</dl>
<h2>Attempts</h2>
<p>Each attempt was made by a real worker on a target of its own making: once unconfined, as a
control; once under each layer alone; and once under all of them. A cell names the layers that
stopped it alone, after its control succeeded.</p>
{matrix}
<dl class="legend">
<dt>landlock</dt><dd>The kernel refused access to the file, port or process.</dd>
<dt>seccomp</dt><dd>The kernel killed the process at the syscall.</dd>
<dt>limits</dt><dd>A resource limit made the call fail.</dd>
<dt>supervisor</dt><dd>The broker killed the worker and discarded its reply.</dd>
<dt>&ndash;</dt><dd>Not attempted: this process has no such bound, or is granted the thing.</dd>
</dl>
<h2>What this does not show</h2>
<p>That the kernel has no flaw, that a worker's verdict is right, or that the host, root and other
processes of the same user are contained. <code>guichet policy explain</code> gives every rule.</p>
"#,
        class = if report.passed { "passed" } else { "failed" },
        conclusion = escape(&conclusion(report)),
        diagram = diagram(&workers),
        matrix = matrix(&report.probes),
    );
    crate::page::whole("Guichet sandbox audit", &maud::PreEscaped(body))
}

fn matrix(findings: &[Finding]) -> String {
    let columns: Vec<_> = findings.chunk_by(|a, b| a.subject() == b.subject()).collect();
    let fullest = columns.iter().max_by_key(|column| column.len()).copied().unwrap_or_default();
    let mut table =
        String::from("<div class=\"matrix\"><table>\n<thead><tr><th scope=\"col\">Attempt</th>");
    for column in &columns {
        table += &format!("<th scope=\"col\">{}</th>", escape(&column[0].subject()));
    }
    table += "</tr></thead>\n";
    for row in fullest {
        table += &format!("<tr><th scope=\"row\">{}</th>", escape(row.attempt));
        for column in &columns {
            table += &match column.iter().find(|finding| finding.attempt == row.attempt) {
                None => "<td>&ndash;</td>".into(),
                Some(finding) => {
                    let class = if finding.holds() { "passed" } else { "failed" };
                    format!("<td class=\"{class}\">{}</td>", escape(&finding.outcome()))
                }
            };
        }
        table += "</tr>\n";
    }
    table + "</table></div>"
}

struct Worker {
    name: &'static str,
    syscalls: usize,
    disclosed: Disclosed,
}

/// As `policy explain` describes them when it is given no flag.
fn workers() -> Vec<Worker> {
    let grants = Settings::default().grants();
    let policies = PolicyName::ALL.iter().map(|name| (name.code(), guichet_policy::parsed(*name)));
    let describe = |(name, policy): (_, guichet_policy::Policy)| Worker {
        name,
        syscalls: policy.allowed_syscalls(&grants).len(),
        disclosed: Disclosed::of(&policy, &grants, &Grants::all()),
    };
    policies.filter(|(_, policy)| policy.role == Role::Worker).map(describe).collect()
}

fn diagram(workers: &[Worker]) -> String {
    const PITCH: usize = 58;
    let height = PITCH * workers.len().max(1) + 8;
    let middle = height / 2;
    let node = |class: &str, x: usize, y: usize, width: usize, name: &str, detail: &str| {
        format!(
            "<rect class=\"{class}\" x=\"{x}\" y=\"{}\" width=\"{width}\" height=\"46\" rx=\"4\"/>\
             <text class=\"name\" x=\"{centre}\" y=\"{}\">{}</text><text x=\"{centre}\" y=\"{}\">{}</text>\n",
            y - 23,
            y - 3,
            escape(name),
            y + 14,
            escape(detail),
            centre = x + width / 2,
        )
    };
    let mut shapes = format!(
        "<path d=\"M131 {middle}H210\"/><text x=\"170\" y=\"{}\">MCP, stdio</text>\n",
        middle - 8
    );
    shapes += &node("outside", 1, middle, 130, "host, model", "outside the walls");
    shapes += &node("confined", 210, middle, 120, "broker", "checks each reply");
    for (position, Worker { name, syscalls, disclosed }) in workers.iter().enumerate() {
        let y = PITCH * position + PITCH / 2 + 4;
        shapes += &format!(
            "<path d=\"M330 {middle}H345V{y}H660\"/><text x=\"502\" y=\"{}\">{}</text>\n",
            y - 8,
            escape(&disclosed.label())
        );
        shapes += &node(
            "confined",
            660,
            y,
            169,
            &format!("{name} worker"),
            &format!("{syscalls} syscalls"),
        );
    }
    format!(
        "<svg viewBox=\"0 0 830 {height}\" role=\"img\" aria-label=\"The host talks to the broker, which \
         hears from confined workers\">\n{shapes}</svg>"
    )
}

fn escape(text: &str) -> String {
    maud::html! { (text) }.into_string()
}
