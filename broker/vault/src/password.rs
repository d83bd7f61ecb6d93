//! New passwords, which nobody has to remember.

use data_encoding::BASE64_NOPAD;
use guichet_sandbox::kernel::random_bytes;

const GROUPS: usize = 3;
const GROUP_LENGTH: usize = 6;

/// A password such as `q7RtZb-4mKwe2-Xc9vLp`: over 100 bits, in 20 characters of all the kinds that
/// sites ask for.
pub fn generate() -> String {
    let kinds = [char::is_lowercase, char::is_uppercase, char::is_numeric];
    loop {
        let mut drawn = BASE64_NOPAD.encode(&random_bytes::<{ GROUPS * GROUP_LENGTH }>());
        drawn.truncate(GROUPS * GROUP_LENGTH);
        if drawn.chars().all(char::is_alphanumeric) && kinds.iter().all(|kind| drawn.contains(kind))
        {
            (1..GROUPS).rev().for_each(|group| drawn.insert(group * GROUP_LENGTH, '-'));
            return drawn;
        }
    }
}

#[test]
fn passwords_differ_and_have_one_form() {
    let passwords = std::collections::HashSet::<_>::from_iter((0..100).map(|_| generate()));
    assert_eq!(passwords.len(), 100);
    assert!(passwords.iter().all(|password| password.split('-').map(str::len).eq([6, 6, 6])));
}
