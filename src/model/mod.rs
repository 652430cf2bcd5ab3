//! Types and rules. Nothing here does I/O, and the rules are handed the time.

#[macro_use]
mod word;

mod changes;
mod decide;
mod delivery;
mod deployment;
mod error;
mod event;
mod goods;
mod intake;
pub mod limits;
mod metadata;
mod money;
mod order;
mod paging;
mod projection;
mod request;
mod sn;
mod stock;
mod time;
mod transition;

pub use changes::{Actor, Changes, HistoryEntry};
pub use decide::{Known, decide};
pub use delivery::{Attempt, Delivery, DeliveryKind, Ladder, Lane, Webhook, WebhookId};
pub use deployment::Deployment;
pub use error::{Code, Error, Result};
pub use event::{Event, EventType, Events};
pub use goods::{Goods, GoodsId, GoodsInput, GroupId, InitialStock};
pub use intake::{Envelope, Intake, Line, Terms, Unreadable};
pub use metadata::Metadata;
pub use money::{Misfit, Payment, PaymentOutcome, PaymentReport, Provider, Refund, RefundRequest, RefundState};
pub use order::{Answer, Failure, Item, Order, Reason, State, Status};
pub use paging::{Cursor, DeadLetterFilter, GoodsFilter, OrderFilter, Page, Paging, PaymentFilter, RefundFilter};
pub use projection::{Placed, Projection, Settled, StockTotals};
pub use request::{Buyer, OrderRequest, RequestKey, Wanted, fingerprint};
pub use sn::{RecordId, Sn, Span};
pub use stock::{Adjustment, AdjustmentRequest, BuyerTotals, Move, Stock, StockedGoods, Units};
pub use time::Time;
pub use transition::{Action, Amendment, Books, Command, Outcome, Rules};
pub use word::Word;

pub fn to_json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("what is stored or sent is plain data")
}
