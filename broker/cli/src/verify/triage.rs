//! `guichet verify FOLDER`: a line for each file, with the problems first.
//!
//! Each file is first judged alone. A detached file then says which fingerprint it is about, and
//! the export that has it is judged again with that file. No file's name plays a part in that.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use guichet_core::{Gate, Permit};
use guichet_exports::results::Heading;
use guichet_exports::{Detached, ExportError, Selection, wording};
use guichet_protocol::export::{Findings, Reason, RevocationState, SignatureState};
use guichet_protocol::index::EntryKind;
use serde_json::json;

use super::{export_json, is_signed_as_asked};
use crate::Status;
use crate::findings::{merged, print_unjudged, question_list};
use crate::folder::Folder;
use crate::terminal::{self, shown};

/// In the order of the listing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Standing {
    Revoked,
    Invalid,
    BadRevocation,
    BadSignature,
    NotSigned,
    /// A signature or a revocation that is about no valid export of the folder.
    Stray,
    Unread,
    Warned,
    Valid,
    Other,
}

impl Standing {
    fn words(self) -> &'static str {
        match self {
            Self::Revoked => "REVOKED",
            Self::Invalid => "NOT VALID",
            Self::BadRevocation => "BAD REVOCATION",
            Self::BadSignature => "BAD SIGNATURE",
            Self::NotSigned => "NOT SIGNED as asked",
            Self::Stray => "WITHOUT ITS EXPORT",
            Self::Unread => "NOT READ",
            Self::Warned => "valid with warnings",
            Self::Valid => "valid",
            Self::Other => "not an export",
        }
    }

    /// For the others, a reason or a warning gives the advice.
    fn advice(self) -> Option<&'static str> {
        match self {
            Self::BadSignature => wording::signature(SignatureState::Invalid),
            Self::NotSigned => Some(
                "No signature in the folder was made with the trusted key, or one was made with another key. Ask the issuer.",
            ),
            Self::Stray => Some(
                "This signature or revocation is about no valid export in the folder. Find that export, or move the file away.",
            ),
            _ => None,
        }
    }
}

struct Line {
    path: PathBuf,
    standing: Standing,
    /// `None` for a file that was not read.
    findings: Option<Findings>,
    detached: Vec<PathBuf>,
    duplicate_of: Option<PathBuf>,
}

type Judged = (PathBuf, Findings);

pub fn run(folder: &Path, trust_key: Option<&Path>, as_json: bool) -> Result<Status, String> {
    let mut lines = crate::as_operator(async |gate, permit| {
        let judge = Judge { gate, permit, trust_key: trust_key.map(Into::into) };
        judge.folder(&Folder::list(&judge.gate, folder).await?).await
    })??;
    lines.sort_by(|one, other| one.path.cmp(&other.path));
    mark_duplicates(&mut lines);
    lines.sort_by_key(|line| line.standing);
    if as_json {
        lines.iter().for_each(print_json);
    } else {
        print(folder, &lines);
    }
    let has = |standing| lines.iter().any(|line| line.standing == standing);
    let worst = lines.first().map_or(Standing::Other, |line| line.standing);
    if worst == Standing::Other {
        terminal::complain(&format!("{}: it holds no export", shown(folder)));
    }
    Ok(match worst {
        _ if has(Standing::Unread) => Status::DriverError,
        Standing::Warned | Standing::Valid => Status::Yes,
        _ => Status::No,
    })
}

#[derive(Clone)]
struct Judge {
    gate: Rc<Gate>,
    permit: Permit,
    trust_key: Option<PathBuf>,
}

impl Judge {
    async fn folder(&self, folder: &Folder) -> Result<Vec<Line>, String> {
        let (files, others): (Vec<_>, Vec<_>) =
            folder.entries.iter().partition(|entry| entry.kind != EntryKind::Unreadable);
        let mut lines = Vec::from_iter(others.iter().map(|it| Line::unread(folder.join(&it.path))));
        for Line { path, .. } in &lines {
            terminal::complain(&format!("{}: this user cannot read it", shown(path)));
        }
        let jobs = files.iter().map(|entry| {
            let (judge, path) = (self.clone(), folder.join(&entry.path));
            async move { (judge.file(&path, Vec::new(), None).await, path) }
        });
        let (mut judged, mut fatal) = (Vec::new(), None);
        terminal::in_parallel(jobs, |(result, path)| match result {
            Ok(findings) => judged.push((path, findings)),
            Err(unjudged) if befalls_every_file(&unjudged) => fatal = Some((path, unjudged)),
            Err(unjudged) => {
                print_unjudged(&path, &unjudged, false);
                lines.push(Line::unread(path));
            }
        })
        .await;
        if let Some((path, unjudged)) = fatal {
            print_unjudged(&path, &unjudged, false);
            return Err("no file was verified".into());
        }

        let (detached, alone): (Vec<_>, Vec<_>) =
            judged.into_iter().partition(|(_, findings)| findings.claim.is_some());
        for export in alone {
            lines.push(self.with_detached(export, &detached).await);
        }
        let used = BTreeSet::from_iter(lines.iter().flat_map(|line| line.detached.clone()));
        let strays = detached.into_iter().filter(|(path, _)| !used.contains(path));
        lines.extend(strays.map(|stray| Line::new(stray, Standing::Stray)));
        Ok(lines)
    }

    async fn file(
        &self,
        path: &Path,
        signature: Vec<PathBuf>,
        revocation: Option<PathBuf>,
    ) -> Result<Findings, ExportError> {
        let detached = Detached { signature, revocation, trust_key: self.trust_key.clone() };
        Selection::named(path, None, &detached).inspect(&self.gate, self.permit, None).await
    }

    /// A worker takes one revocation and two signatures. With more, the worst result stands.
    async fn with_detached(&self, (path, alone): Judged, detached: &[Judged]) -> Line {
        let (mut results, mut used) = (Vec::new(), BTreeSet::new());
        for (signatures, revocation) in groups(alone.files[0].fingerprint.as_deref(), detached) {
            used.extend(signatures.iter().chain(&revocation).cloned());
            match self.file(&path, signatures, revocation).await {
                Ok(findings) => results.push(findings),
                Err(unjudged) => {
                    print_unjudged(&path, &unjudged, false);
                    return Line::unread(path);
                }
            }
        }
        let rank = |it: &Findings| {
            (Reverse(self.standing(&path, it)), Reverse(it.judgement.provenance.signature))
        };
        let findings = results.into_iter().max_by_key(rank).unwrap_or(alone);
        let standing = self.standing(&path, &findings);
        Line { detached: used.into_iter().collect(), ..Line::new((path, findings), standing) }
    }

    fn standing(&self, path: &Path, findings: &Findings) -> Standing {
        let Findings { judgement, .. } = findings;
        let provenance = judgement.provenance;
        match Heading::of(judgement) {
            Heading::Revoked => Standing::Revoked,
            Heading::Invalid if is_unrelated(path, findings) => Standing::Other,
            Heading::Invalid => Standing::Invalid,
            _ if provenance.revocation == RevocationState::Invalid => Standing::BadRevocation,
            _ if provenance.signature == SignatureState::Invalid => Standing::BadSignature,
            _ if !is_signed_as_asked(provenance.signature, self.trust_key.is_some()) => {
                Standing::NotSigned
            }
            Heading::Valid if judgement.current.warnings.is_empty() => Standing::Valid,
            Heading::Valid => Standing::Warned,
        }
    }
}

/// Whether a file that is no valid export was never meant as one. Damage can make an export or a
/// revocation unrecognizable, so a file with the name of one is never passed over.
fn is_unrelated(path: &Path, findings: &Findings) -> bool {
    use Reason::{EmptyFile, NotAnExport, OfficeDocument, PdfDocument, TooLarge};
    if let Some(check) = &findings.report_check {
        return check.summary.is_some();
    }
    let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
    let is_other = |reason| {
        matches!(reason, &(PdfDocument | OfficeDocument | NotAnExport | EmptyFile | TooLarge))
    };
    extension != "zip"
        && extension != "json"
        && findings.judgement.current.reasons.iter().all(is_other)
}

/// The trusted key or the sandbox is to blame.
fn befalls_every_file(unjudged: &ExportError) -> bool {
    use guichet_core::StartError::{Other, Path};
    matches!(unjudged, ExportError::Start(Other(_) | Path { flag: "--trust-key", .. }))
}

/// The signatures and the revocation of each job that the export with this fingerprint needs.
fn groups(fingerprint: Option<&str>, detached: &[Judged]) -> Vec<(Vec<PathBuf>, Option<PathBuf>)> {
    let about = |subject: Option<&str>| {
        let claims = detached.iter().filter_map(|(path, it)| Some((path, it.claim.as_ref()?)));
        Vec::from_iter(claims.filter(|(_, claim)| Some(claim.subject.as_str()) == subject))
    };
    let signatures_over = |subject| {
        let signatures = about(subject).into_iter().filter(|(_, it)| it.revocation.is_none());
        Vec::from_iter(signatures.map(|(path, _)| path.clone()))
    };
    let pairs = |signatures: Vec<PathBuf>, revocation: Option<&PathBuf>| {
        Vec::from_iter(signatures.chunks(2).map(|pair| (pair.to_vec(), revocation.cloned())))
    };
    let mut groups = pairs(signatures_over(fingerprint), None);
    for (path, claim) in about(fingerprint).into_iter().filter(|(_, it)| it.revocation.is_some()) {
        match [fingerprint, claim.revocation.as_deref()].map(signatures_over).concat() {
            signatures if signatures.is_empty() => groups.push((signatures, Some(path.clone()))),
            signatures => groups.extend(pairs(signatures, Some(path))),
        }
    }
    groups
}

impl Line {
    fn new((path, findings): Judged, standing: Standing) -> Self {
        Self { standing, findings: Some(findings), ..Self::unread(path) }
    }

    fn unread(path: PathBuf) -> Self {
        let (findings, detached, duplicate_of) = Default::default();
        Self { path, standing: Standing::Unread, findings, detached, duplicate_of }
    }

    /// Those of an export, or of a file that was meant as one.
    fn export(&self) -> Option<&Findings> {
        self.findings
            .as_ref()
            .filter(|_| ![Standing::Other, Standing::Stray].contains(&self.standing))
    }

    /// Each code, with what to do about it.
    fn problems(&self) -> Vec<(&'static str, &'static str)> {
        let Some(findings) = self.export() else { return Vec::new() };
        if findings.report_check.is_some() {
            return vec![("change report", "It was changed after it was written, or is damaged.")];
        }
        let (verdict, revocation) =
            (&findings.judgement.current, findings.judgement.provenance.revocation);
        let revocation_code = match revocation {
            RevocationState::Signed => "signed revocation",
            RevocationState::Unsigned => "unsigned revocation",
            RevocationState::Invalid | RevocationState::Absent => "invalid revocation",
        };
        let revocation = wording::revocation(revocation).map(|advice| (revocation_code, advice));
        let reasons = verdict.reasons.iter().map(|it| (it.code(), wording::reason(*it)));
        let warnings = verdict.warnings.iter().map(|it| (it.code(), wording::warning(*it)));
        revocation.into_iter().chain(reasons).chain(warnings).collect()
    }
}

/// One export may come twice, or as both JSON and ZIP.
fn mark_duplicates(lines: &mut [Line]) {
    let mut first_with = BTreeMap::new();
    for line in lines {
        if let Some(fingerprint) = line.export().and_then(|it| it.files[0].fingerprint.clone()) {
            let first = first_with.entry(fingerprint).or_insert_with(|| line.path.clone());
            line.duplicate_of = Some(first.clone()).filter(|first| *first != line.path);
        }
    }
}

fn print(folder: &Path, lines: &[Line]) {
    let name = |path: &Path| shown(path.strip_prefix(folder).unwrap_or(path));
    let row = |line: &Line| {
        let details = line.export().map(|findings| &findings.files[0]);
        let mut notes = Vec::from_iter(line.problems().iter().map(|(code, _)| code.to_string()));
        notes.extend(details.and_then(|it| question_list(&it.questions_with_secrets)));
        notes.extend(
            line.duplicate_of.as_deref().map(|first| format!("duplicate of {}", name(first))),
        );
        notes.extend(line.detached.iter().map(|path| format!("with {}", name(path))));
        let date = details.and_then(|it| it.generated_at.as_deref()?.get(.."2026-01-01".len()));
        let title = details.and_then(|it| it.title.as_deref()).unwrap_or("-");
        vec![
            line.standing.words().into(),
            name(&line.path),
            guichet_text::words::cut(title.into(), 40),
            date.unwrap_or("-").into(),
            line.export().map_or("-", |it| it.judgement.provenance.signature.code()).into(),
            notes.join(", "),
        ]
    };
    let heading = ["VERDICT", "FILE", "TITLE", "DATE", "SIGNATURE", "NOTES"].map(String::from);
    terminal::table(
        "",
        &Vec::from_iter([heading.to_vec()].into_iter().chain(lines.iter().map(row))),
    );
    say!();
    let for_standings =
        lines.iter().filter_map(|line| Some((line.standing.words(), line.standing.advice()?)));
    for (code, advice) in
        BTreeSet::from_iter(for_standings.chain(lines.iter().flat_map(Line::problems)))
    {
        terminal::paragraph("", &format!("{code}: {advice}"));
    }
    let alike = lines.chunk_by(|one, other| one.standing == other.standing);
    let parts = Vec::from_iter(alike.map(|lines| (lines.len(), lines[0].standing.words())));
    say!("{}", terminal::total(&parts));
    let duplicates = lines.iter().filter(|line| line.duplicate_of.is_some()).count();
    let detached = BTreeSet::from_iter(lines.iter().flat_map(|line| &line.detached)).len();
    for (count, what) in [
        (duplicates, "Duplicates among them"),
        (detached, "Signatures and revocations listed with their exports"),
    ] {
        if count > 0 {
            say!("{what}: {count}.");
        }
    }
}

fn print_json(line: &Line) {
    let details = line.export().map(|findings| &findings.files[0]);
    let own = json!({
        "file": line.path.to_string_lossy(),
        "standing": line.standing.words().to_lowercase().replace(' ', "_"),
        "title": details.and_then(|it| it.title.as_ref()),
        "generatedAt": details.and_then(|it| it.generated_at.as_ref()),
        "duplicateOf": line.duplicate_of.as_deref().map(Path::to_string_lossy),
        "detached": Vec::from_iter(line.detached.iter().map(|path| path.to_string_lossy())),
    });
    let verdict = line.export().map(|findings| export_json(&line.path, findings));
    say!("{}", merged(own, verdict.unwrap_or_default()));
}
