//! Randomness that nobody can guess.

/// 192 random bits as 48 hex digits, which need no quoting in a URL, a shell or SQL.
pub fn secret() -> String {
    random_bytes::<24>().iter().map(|byte| format!("{byte:02x}")).collect()
}

pub fn random_bytes<const N: usize>() -> [u8; N] {
    let mut bytes = [0; N];
    aws_lc_rs::rand::fill(&mut bytes).expect("the system has a source of randomness");
    bytes
}
