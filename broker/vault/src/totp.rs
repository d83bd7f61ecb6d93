//! RFC 6238, as authenticator apps use it: SHA-1, six digits, thirty seconds.

use hmac::{Hmac, KeyInit, Mac};
use sha1::Sha1;

const STEP_SECONDS: u64 = 30;
const MIN_KEY_BYTES: usize = 10;

pub fn code(seed: &str, unix_time: u64) -> Option<String> {
    let key = base32(seed).filter(|key| key.len() >= MIN_KEY_BYTES)?;
    let step = (unix_time / STEP_SECONDS).to_be_bytes();
    let digest =
        Hmac::<Sha1>::new_from_slice(&key).ok()?.chain_update(step).finalize().into_bytes();
    let four = digest[usize::from(digest[19] & 0xF)..].first_chunk()?;
    Some(format!("{:06}", (u32::from_be_bytes(*four) & 0x7FFF_FFFF) % 1_000_000))
}

/// Lenient, since sites print a seed in groups and may leave its padding bits random.
fn base32(seed: &str) -> Option<Vec<u8>> {
    let mut lenient = data_encoding::BASE32_NOPAD.specification();
    lenient.check_trailing_bits = false;
    lenient.ignore.push_str(" -=");
    lenient.encoding().ok()?.decode(seed.to_ascii_uppercase().as_bytes()).ok()
}

#[test]
fn codes_are_those_of_the_rfc() {
    let seed = "gezd gnbv gy3t qojq GEZDGNBVGY3TQOJQ";
    let codes = [59, 1_111_111_109, 20_000_000_000].map(|time| code(seed, time).unwrap());
    assert_eq!(codes, ["287082", "081804", "353130"]);
    // A key longer than a block, against Python's `hmac`.
    assert_eq!(code(&"GEZDGNBV".repeat(14), 59).unwrap(), "618375");
    assert_eq!(
        ["123456", "GEZDGNBV", &format!("{seed}A")].map(|bad| code(bad, 0)),
        [None, None, None]
    );
}
