//! Goods and their stock.

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;

use crate::api::App;
use crate::api::access::Operator;
use crate::api::extract::{Body, Filter, GoodsPath, Key, NoFilter};
use crate::model::{Adjustment, AdjustmentRequest, GoodsFilter, GoodsInput, Page, Paging, Result, StockedGoods};

/// Create goods
#[utoipa::path(post, path = "/goods", tag = "Goods", params(Key), request_body = GoodsInput,
    responses((status = 201, description = "Created", body = StockedGoods)))]
pub async fn create_goods(
    State(api): App,
    _: Operator,
    Key(key): Key,
    Body(input): Body<GoodsInput>,
) -> Result<(StatusCode, Json<StockedGoods>)> {
    Ok((StatusCode::CREATED, Json(api.shop.create_goods(&input, key.as_deref()).await?)))
}

/// List and search goods
#[utoipa::path(get, path = "/goods", tag = "Goods", params(GoodsFilter, Paging),
    responses((status = 200, description = "Newest first", body = Page<StockedGoods>)))]
pub async fn list_goods(
    State(api): App,
    _: Operator,
    Filter(filter): Filter<GoodsFilter>,
    paging: Paging,
) -> Result<Json<Page<StockedGoods>>> {
    api.shop.all_goods(filter, paging).await.map(Json)
}

/// Get goods
#[utoipa::path(get, path = "/goods/{id}", tag = "Goods", params(GoodsPath),
    responses((status = 200, description = "With their stock as MySQL has it", body = StockedGoods)))]
pub async fn get_goods(State(api): App, _: Operator, GoodsPath(id): GoodsPath) -> Result<Json<StockedGoods>> {
    api.shop.goods(id).await.map(Json)
}

/// Edit, approve, withdraw or pause goods
///
/// The change binds buyers by the time that it is answered. Orders that were accepted keep their terms.
/// Refusal: `version_conflict`.
#[utoipa::path(patch, path = "/goods/{id}", tag = "Goods", params(GoodsPath), request_body = GoodsInput,
    responses((status = 200, description = "Changed", body = StockedGoods)))]
pub async fn edit_goods(
    State(api): App,
    _: Operator,
    GoodsPath(id): GoodsPath,
    Body(input): Body<GoodsInput>,
) -> Result<Json<StockedGoods>> {
    api.shop.edit_goods(id, &input).await.map(Json)
}

/// Add or remove units
///
/// Removing units that pending orders hold makes those orders fail. Refusal: `insufficient_stock`.
#[utoipa::path(post, path = "/goods/{id}/stock", tag = "Goods", params(GoodsPath, Key), request_body = AdjustmentRequest,
    responses((status = 200, description = "Changed", body = StockedGoods)))]
pub async fn adjust_stock(
    State(api): App,
    _: Operator,
    GoodsPath(id): GoodsPath,
    Key(key): Key,
    Body(request): Body<AdjustmentRequest>,
) -> Result<Json<StockedGoods>> {
    api.shop.adjust_stock(id, request, key.as_deref()).await.map(Json)
}

/// List the adjustments of some goods' stock
#[utoipa::path(get, path = "/goods/{id}/stock-adjustments", tag = "Goods", params(GoodsPath, Paging),
    responses((status = 200, description = "Newest first", body = Page<Adjustment>)))]
pub async fn list_adjustments(
    State(api): App,
    _: Operator,
    GoodsPath(id): GoodsPath,
    _: Filter<NoFilter>,
    paging: Paging,
) -> Result<Json<Page<Adjustment>>> {
    api.shop.adjustments(id, paging).await.map(Json)
}
