//! Counts requests by route and outcome.
//!
//! It is no middleware, because that would add several allocations to every request.

use std::sync::{LazyLock, OnceLock};

use axum::response::Response;
use metrics::Counter;

use crate::model::{Code, Word};

pub struct Route {
    /// A path of the OpenAPI document, so that the labels are few.
    template: String,
    /// What comes before and after its parameter, if it has one. None has more.
    around: Option<(String, String)>,
    /// One for each error code, and last for success.
    counters: Vec<OnceLock<Counter>>,
}

static ROUTES: LazyLock<Vec<Route>> = LazyLock::new(|| {
    let mut templates: Vec<_> = super::openapi::routes().paths.paths.into_keys().collect();
    // The buyers' routes come first, and a fixed segment still comes before a parameter.
    templates.sort_by_key(|template| !template.starts_with("/v1/"));
    templates.into_iter().map(Route::new).collect()
});
static OTHER: LazyLock<Route> = LazyLock::new(|| Route::new("other".into()));

impl Route {
    fn new(template: String) -> Self {
        let parts = template.split_once('{').zip(template.split_once('}'));
        let around = parts.map(|((before, _), (_, after))| (before.to_owned(), after.to_owned()));
        Self { template, around, counters: vec![OnceLock::new(); Code::ALL.len() + 1] }
    }

    pub fn of(path: &str) -> &'static Self {
        ROUTES.iter().find(|route| route.has(path)).unwrap_or(&OTHER)
    }

    fn has(&self, path: &str) -> bool {
        let Some((before, after)) = &self.around else { return self.template == path };
        path.strip_prefix(before).and_then(|rest| rest.strip_suffix(after)).is_some_and(|value| !value.contains('/'))
    }

    pub fn count(&self, response: &Response) {
        let code = response.extensions().get::<Code>().copied();
        let counter = self.counters[code.map_or(Code::ALL.len(), |code| code as usize)].get_or_init(|| {
            let (route, outcome) = (self.template.clone(), code.map_or("ok", Word::word));
            metrics::counter!("flashsale_requests_total", "route" => route, "outcome" => outcome)
        });
        counter.increment(1);
    }
}
