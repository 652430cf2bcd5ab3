// Deliveries that ran out of attempts: read why, then resend or discard them.

import { call } from "../../lib/api.js";
import { NOTHING, count, time } from "../../lib/format.js";
import { t } from "../../lib/i18n.js";
import { DELIVERY_KINDS } from "../../lib/words.js";
import { ask, inform } from "../../ui/dialog.js";
import { choiceFilter, emptyList, filterBar, idFilter } from "../../ui/filters.js";
import { button, card, codeBlock, facts, mono, note, page, row, stateBadge, toast } from "../../ui/parts.js";
import { pagedTable, pagesOf } from "../../ui/table.js";

/** @import { Query } from '../../lib/api.js' */
/** @import { DeadLetter, Visit } from '../../lib/types.js' */
/** @import { Column } from '../../ui/table.js' */

/** Money hangs on these, so the API refuses to discard them. */
const KEPT_KINDS = ["refund", "trade"];

/** @param {Visit} visit */
export function deadLettersPage({ query }) {
  const filters = () => ({ kind: query.get("kind"), webhook_id: query.get("webhook_id") });
  const list = pagedTable({
    load: pagesOf("/dead-letters", filters),
    columns,
    empty: () => emptyList(query, t("No dead letters"), t("A delivery that runs out of attempts waits here for you.")),
  });
  const bar = filterBar(query, list.reload, [
    choiceFilter("kind", t("All kinds"), DELIVERY_KINDS),
    idFilter("webhook_id", t("Webhook ID")),
  ]);
  const actions = button(t("Resend all"), () => resendAll(filters(), list.reload));
  return page({ title: t("Dead letters"), actions }, card({}, bar, list.node));
}

/**
 * @param {() => unknown} reload
 * @returns {Column<DeadLetter>[]}
 */
function columns(reload) {
  return [
    { title: t("Subject"), kind: "lead", cell: ({ subject, created_at }) => [mono(subject), note(time(created_at))] },
    { title: t("Kind"), cell: kindOf },
    { title: t("Last error"), kind: "text", cell: ({ last_error }) => last_error ?? NOTHING },
    { title: t("Attempts"), kind: "number", cell: ({ attempts }) => count(attempts) },
    {
      title: t("Actions"),
      kind: "actions",
      cell: (letter) =>
        row(
          button(t("View"), () => view(letter)),
          button(t("Resend"), () => resend(letter, reload)),
          !KEPT_KINDS.includes(letter.kind) && button(t("Discard"), () => discard(letter, reload), "danger"),
        ),
    },
  ];
}

/** @param {DeadLetter} letter */
function kindOf({ kind, webhook_id }) {
  return [stateBadge(DELIVERY_KINDS, kind), webhook_id ? ` #${webhook_id}` : null];
}

/** @param {DeadLetter} letter */
function view(letter) {
  const details = facts([
    [t("Subject"), mono(letter.subject)],
    [t("Kind"), kindOf(letter)],
    [t("Created at"), time(letter.created_at)],
    [t("Attempts"), count(letter.attempts)],
    [t("HTTP status"), letter.last_status?.toString()],
    [t("Last error"), letter.last_error],
  ]);
  inform(t("Dead letter"), [details, letter.payload && codeBlock(letter.payload)]);
}

/**
 * @param {DeadLetter} letter
 * @param {() => unknown} reload
 */
async function resend({ id }, reload) {
  toast(queued(await call("POST", `/dead-letters/${id}/resend`)));
  await reload();
}

/** @param {{ resent: number }} answer */
const queued = ({ resent }) => t("Queued to be sent again: {count}", { count: count(resent) });

/**
 * @param {Query} query
 * @param {() => unknown} after
 */
function resendAll(query, after) {
  ask({
    title: t("Resend all of these?"),
    text: t("Every dead letter that matches the filters is sent again, including those not yet on the screen."),
    submit: t("Resend all"),
    act: () => call("POST", "/dead-letters/resend", { query }),
    done: queued,
    after,
  });
}

/**
 * @param {DeadLetter} letter
 * @param {() => unknown} after
 */
function discard({ id, subject }, after) {
  ask({
    title: t("Discard this dead letter?"),
    text: t("{subject} will never be delivered. This cannot be undone.", { subject }),
    submit: t("Discard"),
    danger: true,
    act: () => call("DELETE", `/dead-letters/${id}`),
    done: () => t("The dead letter is discarded."),
    after,
  });
}
