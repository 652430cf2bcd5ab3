//! `/openapi.json`: the routes' own descriptions, and what they all share.

use serde_json::{Value, json};
use utoipa::OpenApi;

use super::problem::{PROBLEM_JSON, Problem, meaning};
use super::{admin, buyer, probes};
use crate::model::{Code, EventType, Word};

#[derive(OpenApi)]
#[openapi(
    components(schemas(Problem)),
    tags(
        (name = "Buying", description = "On the buyers' port, with a buyer's token."),
        (name = "Browsing", description = "On the buyers' port, with no token."),
        (name = "WeChat", description = "On the buyers' port. Each part is off until it is configured."),
        (name = "Goods", description = "These and all that follow are on the admin port."),
        (name = "Orders"),
        (name = "Money"),
        (name = "Webhooks"),
        (name = "Dead letters"),
        (name = "Status"),
        (name = "Probes", description = "In every role, with no token."),
    ),
)]
struct Shared;

const CONVENTIONS: &str = "Order numbers are strings. Money is an integer in the currency's minor unit. Times are RFC 3339, \
    with any offset in and UTC out. A list's `next_cursor` is the `cursor` of its next page. An unknown field in a body is an error.\n\n\
    ## Errors\n\nEvery error is `application/problem+json`, with one of these as its `code`.\n\n| Status | Code | Means |\n|---|---|---|\n";

pub(super) fn routes() -> utoipa::openapi::OpenApi {
    let parts = [buyer::routes().into_openapi(), admin::routes().into_openapi(), probes::routes().into_openapi()];
    parts.into_iter().fold(Shared::openapi(), utoipa::openapi::OpenApi::merge_from)
}

pub fn document() -> Value {
    let mut document = json!(routes());
    document["info"] =
        json!({"title": "flashsale", "version": env!("CARGO_PKG_VERSION"), "description": description()});
    let bearer = |about| json!({"type": "http", "scheme": "bearer", "description": about});
    document["components"]["securitySchemes"] = json!({
        "buyer_token": bearer("A JWT with `sub` and `exp`, and optionally `openid` and `grants`."),
        "admin_token": bearer("`FLASHSALE_ADMIN_TOKEN`."),
        "service_token": bearer("`FLASHSALE_SERVICE_TOKEN`."),
    });
    document["components"]["responses"] =
        json!({"Problem": {"description": "An error", "content": {PROBLEM_JSON: {"schema": schema("Problem")}}}});
    document["webhooks"] = EventType::ALL.iter().map(|kind| (kind.word(), event(*kind))).collect();

    let paths = document["paths"].as_object_mut().into_iter().flatten().filter(|(path, _)| path.contains("/v1/"));
    for (path, methods) in paths {
        for operation in methods.as_object_mut().into_iter().flat_map(|methods| methods.values_mut()) {
            for statuses in ["4XX", "5XX"] {
                operation["responses"][statuses] = json!({"$ref": "#/components/responses/Problem"});
            }
            if path.starts_with("/admin") && operation.get("security").is_none() {
                operation["security"] = json!([{"admin_token": []}]);
            }
        }
    }
    document
}

fn description() -> String {
    let mut codes: Vec<_> = Code::ALL.iter().map(|code| (meaning(*code), code.word())).collect();
    codes.sort_by_key(|((status, _), _)| *status);
    codes.iter().fold(CONVENTIONS.to_owned(), |text, ((status, means), code)| {
        format!("{text}| {status} | `{code}` | {means} |\n")
    })
}

fn schema(name: &str) -> Value {
    json!({"$ref": format!("#/components/schemas/{name}")})
}

fn event(kind: EventType) -> Value {
    let (summary, data) = match kind {
        EventType::OrderCreated => ("An order was stored, and awaits payment", schema("Order")),
        EventType::OrderFailed => ("An accepted order ended in status 3", schema("Order")),
        EventType::OrderUpdated => {
            ("The amount due or the shop's notes changed, or a part was refunded", schema("Order"))
        }
        EventType::OrderPaid => ("An order was paid", schema("Order")),
        EventType::OrderCancelled => ("A buyer or an operator cancelled an order", schema("Order")),
        EventType::OrderClosed => ("An order was not paid in time", schema("Order")),
        EventType::OrderRefunding => ("All that was left of an order's payment is to be refunded", schema("Order")),
        EventType::OrderRefunded => ("All of an order's refunds are completed", schema("Order")),
        EventType::RefundDue => ("Money is owed to a buyer", schema("Refund")),
        EventType::RefundCompleted => ("The buyer has the money", schema("Refund")),
        EventType::GoodsChanged => {
            ("Goods were created or edited, or their stock was adjusted", schema("StockedGoods"))
        }
        EventType::WebhookTest => ("An operator is testing this subscriber", json!({"type": "object"})),
    };
    let header = |name| json!({"name": name, "in": "header", "required": true, "schema": {"type": "string"}});
    json!({"post": {
        "summary": summary,
        "parameters": (["webhook-id", "webhook-timestamp", "webhook-signature"].map(header)),
        "requestBody": {"required": true, "content": {"application/json": {"schema": {
            "type": "object",
            "required": ["id", "type", "time", "data"],
            "properties": {
                "id": {"type": "string", "description": "The same on every resend."},
                "type": {"type": "string", "enum": [kind]},
                "time": schema("Time"),
                "data": data,
            },
        }}}},
        "responses": {"2XX": {"description": "Delivered. Anything else is retried."}},
    }})
}
