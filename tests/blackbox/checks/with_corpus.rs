//! Documents that other people's programs wrote.

use super::{is_refused, read};
use crate::support::corpus;

fn text_of(path: &str) -> Result<serde_json::Value, String> {
    read("it.pdf", std::fs::read(corpus(path)).unwrap(), "")
}

#[test]
#[ignore = "needs GUICHET_CORPUS"]
fn real_pdfs_give_their_words_and_real_scans_are_errors() {
    for (name, words) in [
        ("libreoffice-writer", "Lorem ipsum dolor sit amet"),
        ("pdflatex-minimal", "Lorem ipsum dolor sit amet"),
        ("libreoffice-form", "Alice"),
        ("google-docs", "Beautiful is better than ugly."),
    ] {
        let text = text_of(&format!("evidence/pdf/{name}.pdf")).unwrap().to_string();
        assert!(text.contains(words), "{name}: {text}");
    }
    for name in
        ["evidence/pdf/scan-ccitt", "evidence/pdf/scan-mixed", "evidence-more/pdf/text-as-curves"]
    {
        is_refused(text_of(&format!("{name}.pdf")), &["`skip_scans"]);
    }
    is_refused(text_of("evidence/pdf/libreoffice-password.pdf"), &["password"]);
}
