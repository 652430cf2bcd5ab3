//! The `FLASHSALE_WECHAT_*` settings. Login and payment are each off until configured, and half a
//! configuration is an error that names what is missing.

use std::num::NonZeroU32;

use anyhow::{Context, Result, bail, ensure};
use secrecy::{ExposeSecret, SecretString};
use url::{Host, Url};

use super::api::Api;
use super::crypto::{ApiV3Key, Merchant, Platform, PlatformKey};
use super::pay::Limits;
use super::{Login, Pay, http};

/// A trade number has at most 32 characters, and an order number up to 20.
const MAX_PREFIX_BYTES: usize = 12;

#[derive(clap::Args, Clone, Debug)]
#[group(id = "wechat")]
#[command(next_help_heading = "WeChat")]
pub struct Settings {
    /// The mini-program's AppID
    #[arg(long = "wechat-app-id")]
    app_id: Option<String>,

    /// The mini-program's AppSecret; turns WeChat login on
    #[arg(long = "wechat-app-secret", hide_env_values = true)]
    app_secret: Option<SecretString>,

    /// The merchant id; turns WeChat Pay on
    #[arg(long = "wechat-mch-id")]
    mch_id: Option<String>,

    /// The serial number of the merchant's API certificate
    #[arg(long = "wechat-mch-serial")]
    mch_serial: Option<String>,

    /// That certificate's private key, apiclient_key.pem
    #[arg(long = "wechat-mch-key-file")]
    mch_key_file: Option<String>,

    /// The APIv3 key of 32 characters, which decrypts payment notifications
    #[arg(long = "wechat-api-v3-key", hide_env_values = true)]
    api_v3_key: Option<SecretString>,

    /// The WeChat Pay public key (PUB_KEY_ID_…=pub_key.pem), platform certificates, or both, as `SERIAL=PATH,…`
    #[arg(long = "wechat-platform-keys")]
    platform_keys: Option<String>,

    /// The public HTTPS address at which WeChat reaches this shop's payment notification route
    #[arg(long = "wechat-notify-url")]
    notify_url: Option<String>,

    /// The AppID of the shop's iOS or Android app, if buyers pay there
    #[arg(long = "wechat-native-app-id")]
    native_app_id: Option<String>,

    /// Goes before trade and refund numbers, to keep apart deployments that share a merchant id
    #[arg(long = "wechat-trade-prefix")]
    trade_prefix: Option<String>,

    /// How many processes share WeChat's rate limits; each keeps to an equal part
    #[arg(long = "wechat-processes", default_value = "1")]
    wechat_processes: NonZeroU32,

    /// Where WeChat's login API is
    #[arg(long = "wechat-login-url", default_value = "https://api.weixin.qq.com")]
    login_url: String,

    /// Where the WeChat Pay API is
    #[arg(long = "wechat-pay-url", default_value = "https://api.mch.weixin.qq.com")]
    pay_url: String,
}

impl Settings {
    pub fn login(&self) -> Result<Option<Login>> {
        match (given(&self.app_id), self.app_secret.clone()) {
            (Some(app_id), Some(secret)) => {
                let base = check("LOGIN_URL", base_url(&self.login_url))?;
                Login::new(&base, check("APP_ID", identifier(app_id))?, secret, self.wechat_processes).map(Some)
            }
            (None, Some(_)) => bail!("WeChat login also needs {}", variable("APP_ID")),
            // A shop with a login of its own sets the AppID for payments alone.
            (Some(_), None) if given(&self.mch_id).is_none() => {
                bail!("WeChat login also needs {}", variable("APP_SECRET"))
            }
            (_, None) => Ok(None),
        }
    }

    pub fn pay(&self) -> Result<Option<Pay>> {
        let (app_id, native_app_id) = (given(&self.app_id), given(&self.native_app_id));
        let required = [
            ("APP_ID or FLASHSALE_WECHAT_NATIVE_APP_ID", app_id.or(native_app_id)),
            ("MCH_ID", given(&self.mch_id)),
            ("MCH_SERIAL", given(&self.mch_serial)),
            ("MCH_KEY_FILE", given(&self.mch_key_file)),
            ("API_V3_KEY", self.api_v3_key.as_ref().map(ExposeSecret::expose_secret)),
            ("PLATFORM_KEYS", given(&self.platform_keys)),
            ("NOTIFY_URL", given(&self.notify_url)),
        ];
        // The mini-program's AppID alone is for login.
        if required[1..].iter().all(|(_, value)| value.is_none()) && native_app_id.is_none() {
            return Ok(None);
        }
        let [_, mch_id, serial, key_file, api_v3_key, platform_keys, notify] = all_of(required)?;
        let (mch_id, serial) = (check("MCH_ID", identifier(mch_id))?, check("MCH_SERIAL", identifier(serial))?);
        Ok(Some(Pay {
            api: Api {
                client: http::client()?,
                base: check("PAY_URL", base_url(&self.pay_url))?,
                merchant: check("MCH_KEY_FILE", read(key_file).and_then(|pem| Merchant::new(mch_id, serial, &pem)))?,
                platform: check("PLATFORM_KEYS", platform(platform_keys, serial))?,
            },
            api_v3_key: check("API_V3_KEY", ApiV3Key::new(api_v3_key))?,
            app_id: check("APP_ID", app_id.map(identifier).transpose())?.map(String::from),
            native_app_id: check("NATIVE_APP_ID", native_app_id.map(identifier).transpose())?.map(String::from),
            notify_url: check("NOTIFY_URL", notify_url(notify))?,
            prefix: check("TRADE_PREFIX", given(&self.trade_prefix).map_or(Ok(""), prefix))?.to_owned(),
            limits: Limits::shared_by(self.wechat_processes),
        }))
    }
}

fn variable(name: &str) -> String {
    format!("FLASHSALE_WECHAT_{name}")
}

fn check<T>(name: &str, value: Result<T>) -> Result<T> {
    value.with_context(|| format!("{} cannot be used", variable(name)))
}

fn given(value: &Option<String>) -> Option<&str> {
    value.as_deref().filter(|value| !value.is_empty())
}

fn all_of<'a, const N: usize>(settings: [(&str, Option<&'a str>); N]) -> Result<[&'a str; N]> {
    let missing: Vec<_> =
        settings.iter().filter(|(_, value)| value.is_none()).map(|(name, _)| variable(name)).collect();
    ensure!(missing.is_empty(), "WeChat Pay also needs {}", missing.join(", "));
    Ok(settings.map(|(_, value)| value.unwrap_or_default()))
}

fn read(path: &str) -> Result<Vec<u8>> {
    // Not echoed, since this is a key pasted where its path belongs.
    ensure!(!path.contains("-----BEGIN"), "give the path of a file, not its contents");
    std::fs::read(path).with_context(|| format!("cannot read {path}"))
}

/// These go into URLs and headers unescaped.
fn identifier(text: &str) -> Result<&str> {
    let allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"_-".contains(&byte);
    ensure!(!text.is_empty() && text.bytes().all(allowed), "{text:?} must consist of letters, digits, _ and -");
    Ok(text)
}

fn prefix(text: &str) -> Result<&str> {
    ensure!(text.len() <= MAX_PREFIX_BYTES, "it is longer than {MAX_PREFIX_BYTES} characters");
    ensure!(!text.ends_with(|last: char| last.is_ascii_digit()), "a last digit would run into the order number");
    identifier(text)
}

fn platform(list: &str, merchant_serial: &str) -> Result<Platform> {
    let key = |entry: &str| {
        let (serial, path) = entry.trim().split_once('=').context("each entry must be SERIAL=PATH")?;
        let key = PlatformKey::new(identifier(serial)?, &read(path)?).with_context(|| path.to_owned())?;
        ensure!(!key.has_serial(merchant_serial), "{serial} is the merchant's own certificate, not WeChat's");
        Ok(key)
    };
    Platform::new(list.split(',').map(key).collect::<Result<_>>()?)
}

fn secure_url(text: &str) -> Result<Url> {
    let url = Url::parse(text)?;
    let loopback = match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    };
    ensure!(url.scheme() == "https" || (url.scheme() == "http" && loopback), "it must start with https://");
    ensure!(url.query().is_none() && url.fragment().is_none(), "it must not have a query or a fragment");
    ensure!(url.username().is_empty() && url.password().is_none(), "it must not have a user name or a password");
    Ok(url)
}

fn base_url(text: &str) -> Result<Url> {
    let url = secure_url(text)?;
    ensure!(url.path() == "/", "it must not have a path");
    Ok(url)
}

fn notify_url(text: &str) -> Result<Url> {
    let url = secure_url(text)?;
    ensure!(url.path() != "/", "it must include the path of the notification route");
    Ok(url)
}
