//! Keys and certificates, made by the `openssl` command when a test needs them.

use std::path::Path;
use std::process::Command;

use super::run;

/// Runs `openssl` in `dir` with these words, and returns what it prints.
pub async fn openssl(dir: &Path, words: &str) -> String {
    let mut command = Command::new("openssl");
    command.current_dir(dir).args(words.split_whitespace());
    run(command).await.succeeded()
}

/// The paths of PEM files: a server's key and certificate, and the certificate of the authority that signed it.
pub struct Certificate {
    pub key: String,
    pub certificate: String,
    pub authority: String,
}

impl Certificate {
    /// From an authority of its own. `host` is like `IP:127.0.0.1` or `DNS:db.example`.
    pub async fn issue(dir: &Path, host: &str) -> Self {
        let name = format!("{:x}", fastrand::u64(..));
        let new = "req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256";
        openssl(dir, &format!("{new} -subj /CN=authority-{name} -keyout {name}-ca.key -out {name}-ca.pem")).await;
        let signed = format!("-CA {name}-ca.pem -CAkey {name}-ca.key");
        let uses = format!("-addext basicConstraints=CA:FALSE -addext subjectAltName={host}");
        openssl(dir, &format!("{new} -subj /CN=server {signed} {uses} -keyout {name}.key -out {name}.pem")).await;
        let path = |ending| dir.join(format!("{name}{ending}")).display().to_string();
        Self { key: path(".key"), certificate: path(".pem"), authority: path("-ca.pem") }
    }
}
