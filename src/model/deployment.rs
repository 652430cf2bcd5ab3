//! What MySQL says this deployment is. It is fixed at first start, but for a restore.

use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Deployment {
    /// In every intake message, so that another deployment's never settle here.
    pub id: Arc<str>,
    /// In every Redis key and event id. A restore draws a new one.
    pub epoch: String,
    pub namespace: String,
    pub currency: Arc<str>,
    /// A restore raises it above every version that the lost changes may have had.
    pub version_floor: i64,
}

impl Deployment {
    pub fn version_after(&self, version: i64) -> i64 {
        (version + 1).max(self.version_floor)
    }

    #[cfg(test)]
    pub fn example() -> Self {
        let (id, currency) = ("example".into(), "CNY".into());
        Self { id, epoch: "e1".into(), namespace: String::new(), currency, version_floor: 0 }
    }
}
