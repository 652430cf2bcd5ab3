//! The transitions in which money moves.

use super::Step;
use crate::model::{
    Code, Delivery, DeliveryKind, Error, EventType, Misfit, Move, Order, Payment, PaymentOutcome, PaymentReport,
    Provider, RecordId, Refund, RefundRequest, RefundState, RequestKey, Result, State, Time, Word, fingerprint, limits,
};

impl Step<'_> {
    /// The payment is kept whatever the order's state: it pays the order, or a refund of it is due.
    pub(super) fn pay(&mut self, report: &PaymentReport) -> Result<Payment> {
        let sn = self.command.sn;
        if let Some(first) = self.books.payments.get(&report.payment_id) {
            let detail = format!("this payment_id was reported for order {} and {}", first.sn, first.report.amount);
            let same = first.sn == sn && first.report.amount == report.amount;
            return if same { Ok(first.clone()) } else { Err(Error::new(Code::PaymentConflict, detail)) };
        }
        let payable = self.order().map_err(|_| Misfit::UnknownOrder).and_then(|order| match order.state {
            State::Unpaid if order.amount_due == report.amount && *order.currency == report.currency => Ok(order),
            State::Unpaid => Err(Misfit::WrongAmount),
            State::Paid | State::Refunding | State::Refunded => Err(Misfit::AlreadyPaid),
            State::Cancelled | State::Closed => Err(Misfit::Late),
            State::Failed => Err(Misfit::OrderFailed),
        });
        let (outcome, reason, refund_id) = match payable {
            Ok(order) => {
                self.leave_unpaid(&order, Move::Sell);
                self.note(EventType::OrderPaid, None, Some(report.amount));
                let (paid_at, payment_id) = (Some(report.paid_at), Some(report.payment_id.clone()));
                self.announce(EventType::OrderPaid, Order { state: State::Paid, paid_at, payment_id, ..order });
                (PaymentOutcome::Paid, None, None)
            }
            Err(misfit) => {
                let refund = self.new_refund(report, report.amount, Some(misfit.word().into()));
                (PaymentOutcome::RefundDue, Some(misfit), Some(self.owe(refund).id))
            }
        };
        let payment = Payment { id: self.id, sn, outcome, reason, refund_id, report: report.clone() };
        self.books.payments.insert(report.payment_id.clone(), payment.clone());
        self.books.changes.payments.push(payment.clone());
        Ok(payment)
    }

    pub(super) fn refund(&mut self, request: &RefundRequest, key: &Option<RequestKey>) -> Result<Refund> {
        let mut order = self.order()?;
        if let Some(first) = self.repeated_refund(&order, request, key)? {
            return Ok(first);
        }
        let payment = order.payment_id.as_ref().and_then(|id| self.books.payments.get(id));
        let paid =
            &payment.filter(|_| order.state == State::Paid).ok_or(Error::illegal(order.state, "refunded"))?.report;
        let left = paid.amount - order.amount_refunded;
        let amount =
            request.amount.map_or(Ok(left), |amount| limits::within("amount", amount, 1..=limits::MAX_SAFE))?;
        if amount > left {
            let error = Error::new(Code::RefundTooLarge, format!("only {left} of this paid order is left to refund"));
            return Err(Error { field: Some("amount".into()), state: Some(order.state), ..error });
        }
        if request.restock && amount < left {
            return Err(Error::invalid("restock", "only a refund of all that is left can restock"));
        }
        let refund = self.new_refund(paid, amount, request.reason.clone());
        let refund = Refund { restock: request.restock, key: key.clone(), fingerprint: fingerprint(request), ..refund };

        order.amount_refunded += amount;
        order.restocked = request.restock;
        if request.restock {
            self.move_units(&order, Move::Restock);
        }
        match amount == left {
            true => self.announce(EventType::OrderRefunding, Order { state: State::Refunding, ..order }),
            false => self.announce(EventType::OrderUpdated, order),
        };
        Ok(self.owe(refund))
    }

    /// A repeat is known by its key or, since there can be only one, as the refund that emptied the order.
    fn repeated_refund(
        &self,
        order: &Order,
        request: &RefundRequest,
        key: &Option<RequestKey>,
    ) -> Result<Option<Refund>> {
        let same = |refund: &&Refund| refund.fingerprint == fingerprint(request);
        if let Some(first) = self.refunds_of(order).find(|refund| key.is_some() && refund.key == *key) {
            return Some(first).filter(same).cloned().map(Some).ok_or_else(Error::key_reused);
        }
        let last = self.refunds_of(order).max_by_key(|refund| (refund.created_at, refund.id));
        Ok(last.filter(|_| order.state != State::Paid && key.is_none()).filter(same).cloned())
    }

    pub(super) fn confirm(&mut self, id: RecordId, provider_id: &str, at: Time) -> Result<Refund> {
        let refund = self.books.refunds.get(&self.command.sn).into_iter().flatten().find(|refund| refund.id == id);
        let refund = refund.cloned().ok_or(Error::new(Code::NotFound, "there is no such refund"))?;
        match (refund.state, &refund.provider_id) {
            (RefundState::Completed, Some(first)) if first != provider_id => {
                Err(Error::new(Code::IllegalTransition, format!("the refund was completed already, as {first:?}")))
            }
            (RefundState::Completed, _) => Ok(refund),
            (RefundState::Due, _) => {
                self.note(EventType::RefundCompleted, None, Some(refund.amount));
                Ok(self.complete(Refund { provider_id: Some(provider_id.into()), ..refund }, at))
            }
        }
    }

    fn new_refund(&self, paid: &PaymentReport, amount: i64, reason: Option<String>) -> Refund {
        Refund {
            id: self.id,
            sn: self.command.sn,
            payment_id: paid.payment_id.clone(),
            amount,
            currency: paid.currency.clone(),
            reason,
            restock: false,
            state: RefundState::Due,
            version: 0,
            provider: paid.provider,
            provider_id: None,
            created_at: self.now,
            completed_at: None,
            key: None,
            fingerprint: 0,
        }
    }

    fn owe(&mut self, refund: Refund) -> Refund {
        self.note(EventType::RefundDue, refund.reason.clone(), Some(refund.amount));
        let refund = self.announce_refund(EventType::RefundDue, refund);
        if refund.amount == 0 {
            return self.complete(refund, self.now);
        }
        if refund.provider == Provider::Wechat {
            self.books.changes.deliveries.push(Delivery::new(DeliveryKind::Refund, refund.id, "", self.now));
        }
        refund
    }

    fn complete(&mut self, refund: Refund, at: Time) -> Refund {
        let refund = Refund { state: RefundState::Completed, completed_at: Some(at), ..refund };
        let refund = self.announce_refund(EventType::RefundCompleted, refund);
        if refund.provider == Provider::Wechat {
            self.books.changes.woken.push((DeliveryKind::Refund, refund.id.to_string()));
        }
        // A stray payment of nothing is refunded at once, by a command that has not read the order's own refunds.
        if let Ok(order) = self.order()
            && order.state == State::Refunding
            && order.payment_id.as_ref() == Some(&refund.payment_id)
            && self.refunds_of(&order).all(|refund| refund.state == RefundState::Completed)
        {
            self.announce(EventType::OrderRefunded, Order { state: State::Refunded, ..order });
        }
        refund
    }

    fn announce_refund(&mut self, kind: EventType, mut refund: Refund) -> Refund {
        refund.version = self.rules.deployment.version_after(refund.version);
        self.books.changes.events.refund(kind, &refund, &self.rules.deployment, self.now);
        self.books.changes.refunds.insert(refund.id, refund.clone());
        let refunds = self.books.refunds.entry(refund.sn).or_default();
        refunds.retain(|other| other.id != refund.id);
        refunds.push(refund.clone());
        refund
    }

    /// The refunds of the payment that paid the order, and not of those that could not.
    fn refunds_of(&self, order: &Order) -> impl Iterator<Item = &Refund> {
        let all = self.books.refunds.get(&order.sn).into_iter().flatten();
        all.filter(|refund| order.payment_id.as_ref() == Some(&refund.payment_id))
    }
}
