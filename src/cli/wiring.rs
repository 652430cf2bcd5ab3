//! Turns settings into the parts of a process. Whatever is wrong or missing is found here, before any server is
//! touched, and is named by its variable. No error quotes a secret.

use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use secrecy::{ExposeSecret, SecretString};

use super::settings::{ServerSettings, Settings, SigningSettings};
use crate::api::{PublicKeys, Staff, Tokens};
use crate::model::{Actor, Deployment};
use crate::queue::{self, Queue};
use crate::runtime::secret;
use crate::search::Search;
use crate::service::{Options, Servers};
use crate::stock::{Link, Source};
use crate::store::Store;

const MIN_SECRET_BYTES: usize = 32;

impl ServerSettings {
    pub fn store(&self) -> Result<Store> {
        let url = required("MYSQL_URL", &self.mysql_url)?.expose_secret();
        Store::new(url.trim(), &self.currency).context("FLASHSALE_MYSQL_URL")
    }

    pub fn redis(&self) -> Result<Link> {
        let url = required("REDIS_URL", &self.redis_url)?.expose_secret();
        let ca = self.redis_ca_file.as_deref().map(|path| read("REDIS_CA_FILE", path)).transpose()?;
        let password = self.redis_sentinel_password.as_ref().map(ExposeSecret::expose_secret);
        Source::new(url.trim(), ca.map(String::into_bytes), password).map(Link::new).context("FLASHSALE_REDIS_URL")
    }

    pub fn servers(&self) -> Result<&'static Servers> {
        let (store, redis, brokers) = (self.store()?, self.redis()?, required("KAFKA_BROKERS", &self.kafka_brokers)?);
        let properties = self.kafka_config.as_deref().map(|path| read("KAFKA_CONFIG", path)).transpose()?;
        let config = queue::Config::new(brokers, &properties.unwrap_or_default());
        let queue = config
            .and_then(|config| Queue::new(config, self.namespace.as_deref().unwrap_or_default(), self.partitions));
        Ok(Box::leak(Box::new(Servers { store, redis, queue: queue.context("FLASHSALE_KAFKA_CONFIG")? })))
    }

    /// What an empty database is to become, and what any other must match.
    pub fn deployment(&self) -> Deployment {
        Deployment {
            id: secret()[..12].into(),
            epoch: secret()[..8].into(),
            namespace: self.namespace.clone().unwrap_or_default(),
            currency: self.currency.as_str().into(),
            version_floor: 0,
        }
    }
}

impl SigningSettings {
    pub fn tokens(&self) -> Result<Tokens> {
        required("JWT_SECRET", &self.jwt_secret)?;
        Ok(Tokens::new(&strong([("JWT_SECRET", &self.jwt_secret)])?, None, self.token_ttl))
    }
}

impl Settings {
    pub fn tokens(&self) -> Result<Tokens> {
        let Self { signing, access, .. } = self;
        let public_keys = match (&access.jwt_public_keys_file, &access.jwt_issuer, &access.jwt_audience) {
            (None, None, None) => None,
            (Some(path), issuer, audience) => {
                let (issuer, audience) = (required("JWT_ISSUER", issuer)?, required("JWT_AUDIENCE", audience)?);
                let keys = PublicKeys::new(&read("JWT_PUBLIC_KEYS_FILE", path)?, issuer, audience);
                Some(keys.context("FLASHSALE_JWT_PUBLIC_KEYS_FILE")?)
            }
            _ => bail!("FLASHSALE_JWT_ISSUER and FLASHSALE_JWT_AUDIENCE need FLASHSALE_JWT_PUBLIC_KEYS_FILE"),
        };
        if public_keys.is_none() || access.jwt_secret_also.is_some() || self.wechat.login()?.is_some() {
            required("JWT_SECRET", &signing.jwt_secret)?;
        }
        let secrets = strong([("JWT_SECRET", &signing.jwt_secret), ("JWT_SECRET_ALSO", &access.jwt_secret_also)])?;
        Ok(Tokens::new(&secrets, public_keys, signing.token_ttl))
    }

    pub fn staff(&self) -> Result<Staff> {
        let access = &self.access;
        required("ADMIN_TOKEN", &access.admin_token)?;
        let operators = strong([("ADMIN_TOKEN", &access.admin_token), ("ADMIN_TOKEN_ALSO", &access.admin_token_also)])?;
        let services =
            strong([("SERVICE_TOKEN", &access.service_token), ("SERVICE_TOKEN_ALSO", &access.service_token_also)])?;
        let is_admin =
            |token: &SecretString| operators.iter().any(|admin| admin.expose_secret() == token.expose_secret());
        ensure!(!services.iter().any(is_admin), "FLASHSALE_SERVICE_TOKEN must differ from FLASHSALE_ADMIN_TOKEN");
        let with = |tokens: Vec<_>, actor| tokens.into_iter().map(move |token| (token, actor));
        Ok(Staff(with(operators, Actor::Operator).chain(with(services, Actor::Service)).collect()))
    }

    pub fn options(&self) -> Result<Options> {
        let work = &self.work;
        let search_url = work.search_url.as_ref().map(|url| Search::checked_url(url.expose_secret().trim()));
        Ok(Options {
            pending_ttl: work.pending_ttl,
            result_ttl: work.result_ttl,
            batch_size: work.batch_size,
            resend_after: work.resend_after,
            pay_grace: work.pay_grace,
            trade_check: work.trade_check,
            webhook_timeout: work.webhook_timeout,
            keep_dead_letters: work.keep_dead_letters,
            keep_request_keys: work.keep_request_keys,
            ladder: work.retry_ladder.clone(),
            max_waiting_polls: self.http.max_waiting_polls,
            search_url: search_url.transpose().context("FLASHSALE_SEARCH_URL")?,
            wechat_login: self.wechat.login()?,
            wechat_pay: self.wechat.pay()?,
        })
    }
}

fn required<'a, T>(name: &str, value: &'a Option<T>) -> Result<&'a T> {
    value.as_ref().with_context(|| format!("FLASHSALE_{name} is not set"))
}

/// Those that are set.
fn strong<const N: usize>(secrets: [(&str, &Option<SecretString>); N]) -> Result<Vec<SecretString>> {
    let check = |(name, secret): (&str, &SecretString)| {
        let long_enough = secret.expose_secret().len() >= MIN_SECRET_BYTES;
        ensure!(
            long_enough,
            "FLASHSALE_{name} must have at least {MIN_SECRET_BYTES} bytes; try `openssl rand -hex 32`"
        );
        Ok(secret.clone())
    };
    secrets.into_iter().filter_map(|(name, secret)| Some((name, secret.as_ref()?))).map(check).collect()
}

fn read(name: &str, path: &Path) -> Result<String> {
    std::fs::read_to_string(path).with_context(|| format!("FLASHSALE_{name}: cannot read {}", path.display()))
}
