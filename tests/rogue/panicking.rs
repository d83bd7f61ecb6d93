//! A broker with a bug: it logs private text, as any crate could, and then panics over it.

const PRIVATE: &str = "CANARY-7f3a";

fn main() {
    if std::env::args().nth(1).is_some_and(|mode| mode == "guarded") {
        guichet_core::diagnostics::start(true);
    }
    let _span = tracing::info_span!("span", path = PRIVATE).entered();
    tracing::warn!(step = "spawn", errno = 13, path = PRIVATE, size = 7, "cannot read {PRIVATE}");
    tracing::warn!(step = PRIVATE, bits = ?PRIVATE, errno = %PRIVATE);
    panic!("cannot parse {PRIVATE}");
}
