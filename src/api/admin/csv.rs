//! A list as one page of JSON, or as all of it in CSV that Excel opens without harm.

use axum::Json;
use axum::body::Body;
use axum::extract::FromRequestParts;
use axum::http::header::{ACCEPT, CONTENT_DISPOSITION, CONTENT_TYPE};
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde::Serialize;

use crate::model::{Error, Page, Paging, Result};

const ROWS_PER_QUERY: i64 = 1000;
/// Without it, Excel reads UTF-8 in the system's own encoding.
const BOM: &str = "\u{feff}";

pub enum Format {
    Page(Paging),
    Csv,
}

pub trait Exported: Serialize + Send + 'static {
    const FILE: &str;
    const HEADER: &[&str];

    fn rows(&self) -> Vec<Vec<String>>;
}

impl<S: Sync> FromRequestParts<S> for Format {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self> {
        let accept = parts.headers.get(ACCEPT).and_then(|accept| accept.to_str().ok()).unwrap_or_default();
        let csv = accept.to_lowercase().contains("text/csv");
        Paging::from_request_parts(parts, state).await.map(|paging| if csv { Self::Csv } else { Self::Page(paging) })
    }
}

impl Format {
    /// If a later page of an export fails, the connection is broken off, so that the file cannot pass for whole.
    pub async fn of<T: Exported, F>(self, fetch: impl Fn(Paging) -> F + Send + 'static) -> Result<Response>
    where
        F: Future<Output = Result<Page<T>>> + Send + 'static,
    {
        let paging = match self {
            Self::Page(paging) => return Ok(Json(fetch(paging).await?).into_response()),
            Self::Csv => Paging::first(ROWS_PER_QUERY),
        };
        let first = fetch(paging).await?;
        let start = [BOM.as_bytes(), &lines([T::HEADER]), &lines(first.data.iter().flat_map(T::rows))].concat();
        let rest = stream::try_unfold(paging.after(&first), move |next| {
            let page = next.map(&fetch);
            async move {
                let Some(page) = page else { return Ok(None) };
                let page = page.await?;
                Result::<_>::Ok(Some((lines(page.data.iter().flat_map(T::rows)), paging.after(&page))))
            }
        });
        let disposition = format!("attachment; filename=\"{}\"", T::FILE);
        let headers = [(CONTENT_TYPE, "text/csv; charset=utf-8"), (CONTENT_DISPOSITION, &disposition)];
        Ok((headers, Body::from_stream(stream::iter([Ok(start)]).chain(rest))).into_response())
    }
}

fn lines(rows: impl IntoIterator<Item: IntoIterator<Item: AsRef<[u8]>>>) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new()
        .terminator(csv::Terminator::CRLF)
        .quote_style(csv::QuoteStyle::NonNumeric)
        .from_writer(Vec::new());
    rows.into_iter().for_each(|row| writer.write_record(row).expect("memory can be written to"));
    writer.into_inner().expect("memory can be written to")
}

/// After a tab, Excel neither rounds a long number nor runs a formula.
pub fn id(id: Option<impl std::fmt::Display>) -> String {
    id.map(|id| format!("\t{id}")).unwrap_or_default()
}

pub fn text(text: Option<&str>) -> String {
    let text = text.unwrap_or_default();
    if text.trim_start_matches(' ').starts_with(['=', '+', '-', '@', '\t', '\r', '\n', '＝', '＋', '－', '＠']) {
        return format!("'{text}");
    }
    if text.parse::<f64>().is_ok() { id(Some(text)) } else { text.to_owned() }
}

/// In the currency's major unit, as an accountant writes it.
pub fn money(minor_units: i64, currency: &str) -> String {
    let digits = match currency {
        "BIF" | "CLP" | "DJF" | "GNF" | "ISK" | "JPY" | "KMF" | "KRW" | "PYG" | "RWF" | "UGX" | "VND" | "VUV"
        | "XAF" | "XOF" | "XPF" => {
            return minor_units.to_string();
        }
        "BHD" | "IQD" | "JOD" | "KWD" | "LYD" | "OMR" | "TND" => 3,
        _ => 2,
    };
    let unit = 10_i64.pow(digits as u32);
    format!("{}.{:0digits$}", minor_units / unit, minor_units % unit)
}
