//! Writes the manual pages and shell completions beneath the `usr/share` that it is given.

use std::path::PathBuf;
use std::{fs, io};

use clap_complete::Shell;

fn main() -> io::Result<()> {
    let share = PathBuf::from(std::env::args_os().nth(1).ok_or(io::ErrorKind::InvalidInput)?);
    let pages = share.join("man/man1");
    fs::create_dir_all(&pages)?;
    clap_mangen::generate_to(guichet_broker::command(), &pages)?;
    for (shell, folder, name) in [
        (Shell::Bash, "bash-completion/completions", "guichet"),
        (Shell::Zsh, "zsh/vendor-completions", "_guichet"),
        (Shell::Fish, "fish/vendor_completions.d", "guichet.fish"),
    ] {
        fs::create_dir_all(share.join(folder))?;
        let mut file = fs::File::create(share.join(folder).join(name))?;
        clap_complete::generate(shell, &mut guichet_broker::command(), "guichet", &mut file);
    }
    Ok(())
}
