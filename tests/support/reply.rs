//! An HTTP answer, and what tests assert about one.

use std::fmt;
use std::ops::Index;

use reqwest::header::HeaderMap;
use serde_json::Value;

/// `reply["field"]` reads its JSON.
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    /// `null` if the body is not JSON.
    pub json: Value,
    request: String,
}

impl Reply {
    pub(super) async fn read(request: String, response: reqwest::Response) -> reqwest::Result<Self> {
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let text = String::from_utf8_lossy(&response.bytes().await?).into_owned();
        Ok(Self { status, headers, json: serde_json::from_str(&text).unwrap_or_default(), text, request })
    }

    #[track_caller]
    pub fn expect(self, status: u16) -> Self {
        assert_eq!(self.status, status, "{self:?}");
        self
    }

    /// The JSON of a `200`.
    #[track_caller]
    pub fn ok(self) -> Value {
        self.expect(200).json
    }

    /// The order number of a `202`.
    #[track_caller]
    pub fn accepted(self) -> String {
        self.expect(202)["sn"].as_str().expect("an order number is a string").to_owned()
    }

    /// The JSON of a well-formed problem with this status and code.
    #[track_caller]
    pub fn refused(self, status: u16, code: &str) -> Value {
        assert_eq!((self.status, self.code()), (status, code), "{self:?}");
        assert_eq!(self.header("content-type"), "application/problem+json", "{self:?}");
        assert_eq!(self["status"], status, "{self:?}");
        assert!(self["detail"].as_str().is_some_and(|detail| !detail.is_empty()), "no detail: {self:?}");
        assert!(![429, 503].contains(&status) || !self.header("retry-after").is_empty(), "no Retry-After: {self:?}");
        self.json
    }

    /// A problem's code, or "".
    pub fn code(&self) -> &str {
        self["code"].as_str().unwrap_or_default()
    }

    /// A header's value, or "".
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }
}

impl Index<&str> for Reply {
    type Output = Value;

    fn index(&self, field: &str) -> &Value {
        &self.json[field]
    }
}

impl fmt::Debug for Reply {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:.300} -> {} {:.2000}", self.request, self.status, self.text)
    }
}
