//! The goods with which `flashsale dev` opens.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;

use crate::model::{GoodsFilter, GoodsId, Paging, Time};
use crate::service::Shop;

/// By which the first goods are found again, whatever has been edited since.
const GROUP: &str = "demo-tea";

/// Creates them on the first run. Returns goods of which anybody can buy any number.
pub async fn stock(shop: &Shop) -> Result<GoodsId> {
    let filter = GoodsFilter { limit_group: Some(GROUP.into()), ..GoodsFilter::default() };
    if let Some(tea) = shop.all_goods(filter, Paging::first(1)).await?.data.pop() {
        return Ok(tea.goods.id);
    }
    let mut ids = Vec::new();
    for mut fields in [
        json!({"name": "Longjing tea 龙井茶", "price": 5900, "stock": 100_000, "limit_per_buyer": null, "limit_group": GROUP,
            "sku": "TEA-100", "category": "Food", "description": "100 g of this spring's first picking."}),
        json!({"name": "Film camera 胶片相机", "price": 129_900, "stock": 200, "starts_at": Time::now() + Duration::from_secs(600),
            "sku": "CAM-35", "category": "Cameras", "description": "A numbered run of 200."}),
        json!({"name": "Running shoes 限量跑鞋", "price": 49_900, "stock": {"Shanghai": 600, "Shenzhen": 400},
            "pay_within_seconds": 300, "sku": "RUN-42", "category": "Shoes", "description": "One pair for each buyer."}),
    ] {
        fields["approved"] = true.into();
        ids.push(shop.create_goods(&serde_json::from_value(fields)?, None).await?.goods.id);
    }
    Ok(ids[0])
}
