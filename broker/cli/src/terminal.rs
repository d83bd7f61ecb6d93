//! Writing to the operator's terminal.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::{Duration, Instant};

pub use guichet_text::words::inert;

/// `println!`, except that a closed pipe ends the program instead of panicking.
macro_rules! say {
    () => { say!("") };
    ($($format:tt)*) => { $crate::terminal::print(&(format!($($format)*) + "\n")) };
}

const WIDTH: usize = 96;

pub fn print(text: &str) {
    if io::stdout().write_all(text.as_bytes()).and_then(|()| io::stdout().flush()).is_err() {
        std::process::exit(super::Status::DriverError as i32);
    }
}

pub fn complain(message: &str) {
    let _ = writeln!(io::stderr(), "guichet: {message}");
}

/// Prints `text` after `label`, folded, with later lines under the first.
pub fn paragraph(label: &str, text: &str) {
    let indent = " ".repeat(label.chars().count());
    let options = textwrap::Options::new(WIDTH).initial_indent(label).subsequent_indent(&indent);
    // A path or a hash must stay in one piece.
    let options = options.break_words(false).word_splitter(textwrap::WordSplitter::NoHyphenation);
    say!("{}", textwrap::fill(text, options.word_separator(textwrap::WordSeparator::AsciiSpace)));
}

/// Prints `lines` in columns. The cells may hold anything.
pub fn table(margin: &str, lines: &[Vec<String>]) {
    let lines =
        Vec::from_iter(lines.iter().map(|line| Vec::from_iter(line.iter().map(|it| inert(it)))));
    let width_of = |cell: &String| textwrap::core::display_width(cell);
    let widest = |at| lines.iter().filter_map(|line| line.get(at)).map(width_of).max().unwrap_or(0);
    let widths = Vec::from_iter((0..lines.iter().map(Vec::len).max().unwrap_or(0)).map(widest));
    for line in &lines {
        let padded =
            |(at, cell): (usize, &String)| cell.clone() + &" ".repeat(widths[at] - width_of(cell));
        say!(
            "{margin}{}",
            Vec::from_iter(line.iter().enumerate().map(padded)).join("  ").trim_end()
        );
    }
}

pub fn shown(path: &Path) -> String {
    inert(&path.to_string_lossy())
}

/// "1 question", "2 questions".
pub fn counted(count: impl TryInto<u64>, noun: &str) -> String {
    match count.try_into().unwrap_or(u64::MAX) {
        1 => format!("1 {noun}"),
        count => format!("{count} {noun}s"),
    }
}

/// "5 files: 4 valid, 1 revoked." Each part is a number of files, and what they are.
pub fn total(parts: &[(usize, &str)]) -> String {
    let files = counted(parts.iter().map(|(count, _)| count).sum::<usize>(), "file");
    let present = parts.iter().filter(|(count, _)| *count > 0);
    match Vec::from_iter(present.map(|(count, what)| format!("{count} {what}"))).join(", ") {
        parts if parts.is_empty() => format!("{files}."),
        parts => format!("{files}: {parts}."),
    }
}

/// A bar on stderr, if that is a terminal and there is more than one step.
pub struct Progress {
    total: usize,
    is_shown: bool,
}

impl Progress {
    pub fn new(total: usize) -> Self {
        Self { total, is_shown: total > 1 && io::stderr().is_terminal() }
    }

    pub fn show(&self, done: usize) {
        const CELLS: usize = 30;
        if self.is_shown {
            let bar = "#".repeat(done * CELLS / self.total);
            let _ = write!(io::stderr(), "\r[{bar:CELLS$}] {done}/{}", self.total);
        }
    }

    pub fn hide(&self) {
        if self.is_shown {
            let _ = write!(io::stderr(), "\r\x1b[K");
        }
    }
}

/// For work whose length is not known: the present step and the time so far, on stderr, if that is
/// a terminal.
pub struct Clock(Instant);

impl Clock {
    /// Work that takes less shows nothing.
    const TICK: Duration = Duration::from_millis(300);

    pub fn start() -> Self {
        Self(Instant::now())
    }

    pub async fn during<T>(&self, step: &str, work: impl Future<Output = T>) -> T {
        let mut work = std::pin::pin!(work);
        loop {
            let is_shown = self.0.elapsed() >= Self::TICK && io::stderr().is_terminal();
            if is_shown {
                let _ = write!(io::stderr(), "\r[{} s] {step}", self.0.elapsed().as_secs());
            }
            let done = tokio::time::timeout(Self::TICK, &mut work).await;
            if is_shown {
                let _ = write!(io::stderr(), "\r\x1b[K");
            }
            if let Ok(done) = done {
                return done;
            }
        }
    }
}

/// One more than the cores, to cover the time that each job spends starting.
pub fn parallel_jobs() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from).min(16) + 1
}

/// Runs `jobs` a few at a time under a progress bar, and reports them in order.
pub async fn in_parallel<T: 'static>(
    jobs: impl ExactSizeIterator<Item = impl Future<Output = T> + 'static>,
    mut report: impl FnMut(T),
) {
    let progress = Progress::new(jobs.len());
    let mut jobs = jobs.map(tokio::task::spawn_local);
    let mut running: std::collections::VecDeque<_> = jobs.by_ref().take(parallel_jobs()).collect();
    let mut done = 0;
    while let Some(oldest) = running.pop_front() {
        progress.show(done);
        let result = oldest.await.expect("no job is aborted, and none panics");
        running.extend(jobs.next());
        progress.hide();
        report(result);
        done += 1;
    }
}

/// A path as one word of a shell command that a person can paste.
pub fn quoted(path: &Path) -> String {
    let bytes = path.as_os_str().as_encoded_bytes();
    let is_bare = |byte: &u8| byte.is_ascii_alphanumeric() || b"/._-+".contains(byte);
    match path.to_str() {
        Some(text) if bytes.iter().all(is_bare) => text.into(),
        Some(text) if inert(text) == text => format!("'{}'", text.replace('\'', r"'\''")),
        _ => {
            let escape = |byte: &u8| {
                if is_bare(byte) { char::from(*byte).into() } else { format!("\\x{byte:02x}") }
            };
            format!("$'{}'", bytes.iter().map(escape).collect::<String>())
        }
    }
}
