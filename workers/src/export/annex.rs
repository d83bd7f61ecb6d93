//! Rebuilds the three annexes of a ZIP from its Delivery (A2 to A5), and compares.
//!
//! The French sentences are constants of the format.

use std::borrow::Cow;

use guichet_protocol::export::{Entry, Place, Reason, Rule, Violation};
use unicode_normalization::{IsNormalized, UnicodeNormalization, is_nfkc_quick};

use super::archive::Archive;
use super::delivery::Delivery;
use super::json::Value;
use super::text::{fits_utf16, is_bidi_control, is_space, unusual_chars};
use super::{line_at, recognize};

const MAX_FIELD_UNITS: usize = 10_000;

type Build = fn(&Delivery, &mut Comparer) -> Result<(), AnnexError>;

pub fn failures(delivery: &Delivery, archive: &Archive) -> Vec<Violation> {
    let annexes: [(Entry, Rule, Build); 3] = [
        (Entry::Response, Rule::A2, response),
        (Entry::References, Rule::A3, references),
        (Entry::Readme, Rule::A4, readme),
    ];
    let mut failures = Vec::new();
    for (entry, rule, build) in annexes {
        let compare = |actual: &[u8]| {
            let mut comparer = Comparer { actual, matched: 0, question: None };
            let built = build(delivery, &mut comparer);
            let stop =
                built.err().or((comparer.matched != actual.len()).then_some(AnnexError::Differs))?;
            let line = Some(line_at(actual, comparer.matched));
            Some((
                stop,
                Place { entry: Some(entry), line, question: comparer.question, member: None },
            ))
        };
        let Some((stop, place)) = compare(archive.file(entry)) else { continue };
        let rule = if stop == AnnexError::FieldTooLong { Rule::A5 } else { rule };
        let is_original = |bytes: &[u8]| compare(bytes).is_none();
        let reasons = recognize::resaving(archive.file(entry), is_original, Reason::AnnexMismatch);
        failures.extend(reasons.into_iter().map(|reason| Violation {
            rule,
            reason,
            place: place.clone(),
        }));
    }
    failures
}

fn response(delivery: &Delivery, out: &mut Comparer) -> Result<(), AnnexError> {
    let root = &delivery.root;
    out.line("# Réponse cyber fournisseur\n\nDossier : ", &root["case"]["title"])?;
    out.line("Référentiel : ", &root["case"]["framework"])?;
    out.line("Empreinte Delivery : ", &root["fingerprint"])?;
    for (number, question) in delivery.questions() {
        out.question = Some(number);
        out.line(&format!("\n## Question {number}\n\n"), &question["text"])?;
        out.line("\n### Réponse\n\n", &question["answer"])?;
        if let Some(reservation) = question.get("reservation") {
            out.line("\n### Réserve\n\n", reservation)?;
        }
        let evidence = question["evidence"].items();
        if !evidence.is_empty() {
            out.expect("\n### Éléments probants déclarés\n\n")?;
        }
        for item in evidence {
            out.line("- ", &item["publicReference"])?;
        }
    }
    out.question = None;
    Ok(())
}

fn references(delivery: &Delivery, out: &mut Comparer) -> Result<(), AnnexError> {
    out.expect(
        r#""question_id";"evidence_id";"title";"category";"disclosure";"public_reference""#,
    )?;
    for (number, question) in delivery.questions() {
        out.question = Some(number);
        for item in question["evidence"].items() {
            out.cell("\n", &question["id"])?;
            for member in ["id", "title", "category", "disclosure", "publicReference"] {
                out.cell(";", &item[member])?;
            }
        }
    }
    out.question = None;
    Ok(())
}

fn readme(Delivery { root }: &Delivery, out: &mut Comparer) -> Result<(), AnnexError> {
    out.expect(
        "# ProofPack Delivery BLACKPROOF\n\n\
         Ce dossier est destiné à un tiers et a été construit par sélection explicite.\n\
         Il ne contient ni brouillons, ni suggestions automatiques, ni réponses marquées ne pas \
         exporter, ni plan de remédiation, ni note interne.\n\
         Les preuves éventuellement listées le sont uniquement comme références minimales \
         autorisées.\n\n",
    )?;
    out.line("Dossier : ", &root["case"]["title"])?;
    for (label, member) in [
        ("Empreinte Delivery", "fingerprint"),
        ("Identifiant Delivery", "deliveryId"),
        ("Version de méthode", "methodVersion"),
        ("Version de schéma", "schemaVersion"),
    ] {
        out.expect(format!("{label} : `{}`\n", root[member].as_str()))?;
    }
    out.expect(format!("Schéma public : {}\n", root["schemaUrl"].as_str()))?;
    out.expect(
        "La vérification locale couvre le schéma, l’empreinte, les liens et les invariants. Elle \
         n’authentifie pas l’émetteur, la véracité des déclarations, la validité juridique ni un \
         horodatage de confiance.\n",
    )
}

#[derive(PartialEq, Eq)]
enum AnnexError {
    Differs,
    FieldTooLong,
}

/// Compares field by field, so that no annex is ever held twice.
struct Comparer<'a> {
    actual: &'a [u8],
    matched: usize,
    question: Option<u32>,
}

impl Comparer<'_> {
    fn expect(&mut self, wanted: impl AsRef<[u8]>) -> Result<(), AnnexError> {
        let (wanted, rest) = (wanted.as_ref(), &self.actual[self.matched..]);
        if rest.starts_with(wanted) {
            self.matched += wanted.len();
            return Ok(());
        }
        self.matched += rest.iter().zip(wanted).take_while(|(a, b)| a == b).count();
        Err(AnnexError::Differs)
    }

    /// `before`, then `value` as Markdown, then a line feed.
    fn line(&mut self, before: &str, value: &Value) -> Result<(), AnnexError> {
        self.expect(before)?;
        self.markdown(clean(value.as_str())?.as_bytes())?;
        self.expect("\n")
    }

    fn markdown(&mut self, text: &[u8]) -> Result<(), AnnexError> {
        const CHUNK: usize = 256;
        let mut escaped = [0; CHUNK * LONGEST_ESCAPE];
        for chunk in text.chunks(CHUNK) {
            let mut end = 0;
            for byte in chunk {
                let (padded, length) = IN_MARKDOWN[usize::from(*byte)];
                escaped[end..][..LONGEST_ESCAPE].copy_from_slice(&padded);
                end += usize::from(length);
            }
            self.expect(&escaped[..end])?;
        }
        Ok(())
    }

    /// `before`, then `value` as a CSV cell that no spreadsheet takes for a formula.
    fn cell(&mut self, before: &str, value: &Value) -> Result<(), AnnexError> {
        self.expect(before)?;
        let text = clean(value.as_str())?;
        self.expect(if text.starts_with(['=', '+', '-', '@']) { "\"'" } else { "\"" })?;
        self.expect(text.replace('"', "\"\""))?;
        self.expect("\"")
    }
}

const LONGEST_ESCAPE: usize = 4;

/// What each byte becomes, padded, and its length. A branch on each byte would be mispredicted.
static IN_MARKDOWN: [([u8; LONGEST_ESCAPE], u8); 256] = {
    let mut table = [([0; LONGEST_ESCAPE], 0); 256];
    let mut byte = 0;
    loop {
        table[byte as usize] = match byte {
            b'\\' | b'`' | b'*' | b'_' | b'{' | b'}' | b'[' | b']' | b'(' | b')' | b'#' | b'+'
            | b'-' | b'.' | b'!' | b'|' => ([b'\\', byte, 0, 0], 2),
            b'<' => (*b"&lt;", 4),
            b'>' => (*b"&gt;", 4),
            _ => ([byte, 0, 0, 0], 1),
        };
        if byte == u8::MAX {
            break table;
        }
        byte += 1;
    }
};

fn clean(text: &str) -> Result<Cow<'_, str>, AnnexError> {
    let fits = |text: &str| {
        if fits_utf16(text, MAX_FIELD_UNITS) { Ok(()) } else { Err(AnnexError::FieldTooLong) }
    };
    let is_deleted =
        |c: char| (c.is_ascii_control() && c != '\t' && c != '\n') || is_bidi_control(c);

    fits(text)?;
    if unusual_chars(text).all(|(_, c)| c == '\n') {
        return Ok(text.trim_matches(is_space).into());
    }
    let mut text = nfkc(text);
    if memchr::memchr(b'\r', text.as_bytes()).is_some() {
        text = text.replace("\r\n", "\n").replace('\r', "\n").into();
    }
    fits(&text)?;
    if unusual_chars(&text).any(|(_, c)| is_deleted(c)) {
        text = text.replace(is_deleted, "").into();
    }
    Ok(match text {
        Cow::Borrowed(text) => text.trim_matches(is_space).into(),
        Cow::Owned(text) => text.trim_matches(is_space).to_owned().into(),
    })
}

/// Only a run of unusual characters, with the one before it, needs the tables.
fn nfkc(text: &str) -> Cow<'_, str> {
    let (mut normalized, mut copied) = (String::new(), 0);
    let mut unusual = unusual_chars(text).peekable();
    while let Some((first, c)) = unusual.next() {
        let mut end = first + c.len_utf8();
        while let Some((_, c)) = unusual.next_if(|(at, _)| *at == end) {
            end += c.len_utf8();
        }
        if is_nfkc_quick(text[first..end].chars()) != IsNormalized::Yes {
            let start = text.floor_char_boundary(first.saturating_sub(1));
            normalized.push_str(&text[copied..start]);
            normalized.extend(text[start..end].nfkc());
            copied = end;
        }
    }
    if copied == 0 { text.into() } else { (normalized + &text[copied..]).into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_unicode_tables_are_those_of_the_reference() {
        assert_eq!(unicode_normalization::UNICODE_VERSION, (17, 0, 0));
    }

    #[test]
    fn the_shortcuts_of_clean_change_nothing() {
        let alphabet: Vec<_> = "ae <\r\n\t\0\u{7F}\u{85}é\u{301}\u{323}\u{338}ﬁ…\u{A0}\u{61C}\u{202E}\u{200B}\u{1100}\u{1161}\u{11A8}😀’"
            .chars()
            .collect();
        let deleted = |c| {
            matches!(u32::from(c), 0..=8 | 0xB | 0xC | 0xE..=0x1F | 0x7F | 0x61C | 0x200E | 0x200F
                | 0x202A..=0x202E | 0x2066..=0x2069)
        };
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..30_000 {
            let text: String =
                (0..random.usize(..9)).map(|_| alphabet[random.usize(..alphabet.len())]).collect();
            let plain = text
                .nfkc()
                .collect::<String>()
                .replace("\r\n", "\n")
                .replace('\r', "\n")
                .replace(deleted, "");
            assert_eq!(
                clean(&text).ok().as_deref(),
                Some(plain.trim_matches(is_space)),
                "{text:?}"
            );
        }
    }

    #[test]
    fn a_field_must_fit_before_and_after_normalization() {
        assert!(clean(&"a".repeat(10_000)).is_ok());
        assert!(clean(&"\r\n".repeat(5_001)).is_err());
        assert!(clean(&"ﬁ".repeat(5_001)).is_err());
    }
}
