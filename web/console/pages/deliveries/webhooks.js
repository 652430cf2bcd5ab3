// The subscribers to events: add, test and delete them, and see how each is doing.

import { call } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { count } from "../../lib/format.js";
import { t } from "../../lib/i18n.js";
import { ask, inform } from "../../ui/dialog.js";
import { checkField, urlField } from "../../ui/fields.js";
import { grid } from "../../ui/form.js";
import { badge, button, card, codeBlock, emptyState, link, mono, note, page, row, toast } from "../../ui/parts.js";
import { pagedTable, pagesOf } from "../../ui/table.js";

/** @import { Webhook } from '../../lib/types.js' */
/** @import { Column } from '../../ui/table.js' */

const EVENTS = [
  ...["created", "failed", "updated", "paid", "cancelled", "closed", "refunding", "refunded"].map(
    (each) => `order.${each}`,
  ),
  "refund.due",
  "refund.completed",
  "goods.changed",
];

/** How long a healthy receiver is given to take a test event before the list is read again. */
const TEST_WAIT_MS = 2000;

export function webhooksPage() {
  const list = pagedTable({
    load: pagesOf("/webhooks"),
    columns,
    empty: () => emptyState(t("No webhooks yet"), t("Add one to tell your backend of orders, payments and refunds.")),
  });
  const actions = [button(t("Refresh"), list.reload), button(t("Add webhook"), () => add(list.reload), "primary")];
  return page({ title: t("Webhooks"), actions }, card({}, list.node));
}

/**
 * @param {() => unknown} reload
 * @returns {Column<Webhook>[]}
 */
function columns(reload) {
  return [
    {
      title: t("Address"),
      kind: "lead",
      cell: ({ id, url, events }) => [mono(url), note(`#${id} · ${events?.join(", ") || t("All events")}`)],
    },
    { title: t("State"), kind: "text", cell: (webhook) => [health(webhook), note(webhook.last_error)] },
    { title: t("Waiting"), kind: "number", cell: ({ backlog }) => count(backlog) },
    {
      title: t("Dead letters"),
      kind: "number",
      cell: ({ id, dead }) => (dead ? link(`#/dead-letters?webhook_id=${id}`, count(dead)) : count(0)),
    },
    {
      title: t("Actions"),
      kind: "actions",
      cell: (webhook) =>
        row(
          button(t("Send a test"), () => test(webhook, reload)),
          button(t("Delete"), () => remove(webhook, reload), "danger"),
        ),
    },
  ];
}

/** @param {Webhook} webhook */
function health({ backlog, dead, last_error }) {
  if (dead || last_error) return badge(t("Failing"), "bad");
  return backlog ? badge(t("Sending"), "info") : badge(t("Up to date"), "good");
}

/** @param {() => unknown} reload */
function add(reload) {
  const url = urlField({ name: "url", label: t("Address"), required: true, wide: true });
  const choices = EVENTS.map((name) => checkField({ name, label: name, wide: false }));
  const legend = h("legend", {}, t("Events"), note(t("Choose none to get them all.")));
  ask({
    title: t("Add webhook"),
    fields: [url, ...choices],
    layout: [grid([url]), h("fieldset", {}, legend, grid(choices))],
    submit: t("Add webhook"),
    act: (values) => {
      const events = EVENTS.filter((name) => values[name]);
      return call("POST", "/webhooks", { body: { url: values.url, events: events.length ? events : undefined } });
    },
    done: () => t("The webhook is added."),
    after: ({ secret }) => {
      showSecret(secret);
      reload();
    },
  });
}

/** @param {string} secret */
function showSecret(secret) {
  const copy = button(t("Copy"), async () => {
    await navigator.clipboard.writeText(secret);
    copy.textContent = t("Copied");
  });
  const advice = h("p", {}, t("Your receiver checks signatures with this secret. Save it now: it is not shown again."));
  // Browsers have no clipboard for pages on plain HTTP.
  inform(t("Signing secret"), [advice, codeBlock(secret)], isSecureContext && copy);
}

/**
 * @param {Webhook} webhook
 * @param {() => unknown} reload
 */
async function test({ id }, reload) {
  await call("POST", `/webhooks/${id}/test`);
  toast(t("A test event is on its way."));
  await new Promise((resume) => setTimeout(resume, TEST_WAIT_MS));
  await reload();
}

/**
 * @param {Webhook} webhook
 * @param {() => unknown} after
 */
function remove({ id, url }, after) {
  ask({
    title: t("Delete this webhook?"),
    text: t("{url} gets no more events, and those that wait for it are dropped. This cannot be undone.", { url }),
    submit: t("Delete"),
    danger: true,
    act: () => call("DELETE", `/webhooks/${id}`),
    done: () => t("The webhook is deleted."),
    after,
  });
}
