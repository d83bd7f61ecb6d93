//! Writes the manual pages and shell completions beneath the `usr/share` that it is given.

use std::path::{Path, PathBuf};
use std::{fs, io};

use clap_complete::Shell;

fn main() -> io::Result<()> {
    let share = PathBuf::from(std::env::args_os().nth(1).ok_or(io::ErrorKind::InvalidInput)?);
    let pages = share.join("man/man1");
    fs::create_dir_all(&pages)?;
    [guichet_cli::command, guichet_cli::setup::command].into_iter().try_for_each(|command| {
        clap_mangen::generate_to(command(), &pages)?;
        completions(command, &share)
    })
}

fn completions(command: fn() -> clap::Command, share: &Path) -> io::Result<()> {
    let program = command().get_name().to_owned();
    for (shell, folder, name) in [
        (Shell::Bash, "bash-completion/completions", program.clone()),
        (Shell::Zsh, "zsh/vendor-completions", format!("_{program}")),
        (Shell::Fish, "fish/vendor_completions.d", format!("{program}.fish")),
    ] {
        fs::create_dir_all(share.join(folder))?;
        let mut file = fs::File::create(share.join(folder).join(name))?;
        clap_complete::generate(shell, &mut command(), &program, &mut file);
    }
    Ok(())
}
