//! Each fuzz target on seeded damage to its seeds.

mod targets;

use targets::Target;

const ROUNDS: usize = 1_500;

/// A few edits, some of which graft in a piece of another seed.
fn damaged(seeds: &[Vec<u8>], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = random.choice(seeds).unwrap().clone();
    for _ in 0..random.usize(1..4) {
        let start = random.usize(..=bytes.len());
        let end = bytes.len().min(start + random.usize(..4));
        let donor = random.choice(seeds).unwrap();
        let graft = match random.u8(..4) {
            0 => vec![],
            1 => vec![random.u8(..); end - start],
            2 => vec![random.u8(..4); end - start],
            _ => donor
                .iter()
                .skip(random.usize(..=donor.len()))
                .take(random.usize(..9))
                .copied()
                .collect(),
        };
        bytes.splice(start..end, graft);
    }
    bytes
}

fn holds(name: &str) {
    let Target { seeds, check, .. } = targets::named(name);
    let (seeds, mut random) = (seeds(), fastrand::Rng::with_seed(8));
    assert!(seeds.iter().filter(|seed| check(seed)).count() > 0);
    let accepted = (0..ROUNDS).filter(|_| check(&damaged(&seeds, &mut random))).count();
    // Otherwise the damage tests only the first check, or none.
    assert!((ROUNDS / 100..ROUNDS).contains(&accepted), "{accepted} were accepted");
}

macro_rules! tests {
    ($($name:ident)+) => {$(
        #[test]
        fn $name() {
            holds(stringify!($name));
        }
    )+};
}

tests!(lines frames zip json addresses profiles policies indexes packs);
tests!(systems snippets checks sources ledgers tables documents snapshots);
