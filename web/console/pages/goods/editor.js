// The form that creates goods and edits them.

import { call } from "../../lib/api.js";
import { h } from "../../lib/dom.js";
import { timeZone } from "../../lib/format.js";
import { t } from "../../lib/i18n.js";
import { ask } from "../../ui/dialog.js";
import { Mistake, checkField, integerField, moneyField, textField, timeField, urlField } from "../../ui/fields.js";
import { grid, readAll } from "../../ui/form.js";
import { patchGoods } from "./actions.js";
import { stockField } from "./stock-fields.js";

/** @import { Goods } from '../../lib/types.js' */
/** @import { Field } from '../../ui/fields.js' */

const DEFAULTS = { limit_per_buyer: 1, restore_limit: true, pay_within_seconds: 1800 };

export function createGoods() {
  const limitGroup = textField({
    name: "limit_group",
    label: t("Limit group"),
    hint: t("Goods in one group share a limit. It cannot be changed later."),
    max: 64,
  });
  ask({
    title: t("New goods"),
    ...arrange([...basics(DEFAULTS), stockField(), ...terms(DEFAULTS)], [limitGroup, ...extras(DEFAULTS)]),
    submit: t("Create draft"),
    act: async (values, key) => call("POST", "/goods", { key, body: checked(values) }),
    done: () => t("The draft is created."),
    after: ({ id }) => (location.hash = `#/goods/${id}`),
  });
}

/**
 * Sends only what was changed here, so that it does not undo a colleague's edit of another field.
 * @param {Goods} goods
 * @param {() => unknown} after
 */
export function editGoods(goods, after) {
  const { fields, layout } = arrange([...basics(goods), ...terms(goods)], extras(goods));
  const before = readAll(fields);
  ask({
    title: t("Edit goods"),
    text: goods.approved ? t("Changes apply to new orders at once. Existing orders keep their terms.") : undefined,
    fields,
    layout,
    submit: t("Save"),
    act: async (values) => {
      const changes = Object.entries(checked(values)).filter(([name, value]) => value !== before[name]);
      return changes.length ? patchGoods(goods, Object.fromEntries(changes)) : goods;
    },
    done: () => t("The changes are saved."),
    after,
  });
}

/** @param {Record<string, any>} values */
function checked(values) {
  const { starts_at, ends_at } = values;
  if (starts_at && ends_at && ends_at <= starts_at) throw new Mistake(t("The end must be after the start."), "ends_at");
  return values;
}

/**
 * @param {Field[]} usual
 * @param {Field[]} rare
 */
function arrange(usual, rare) {
  const more = h("details", {}, h("summary", {}, t("More options")), grid(rare));
  return { fields: [...usual, ...rare], layout: [grid(usual), more] };
}

/** @param {Partial<Goods>} goods */
function basics({ name, price, sku }) {
  return [
    textField({ name: "name", label: t("Name"), value: name, max: 200, required: true, wide: true }),
    moneyField({ name: "price", label: t("Price"), value: price, required: true }),
    textField({ name: "sku", label: t("SKU"), value: sku, max: 64 }),
  ];
}

/** @param {Partial<Goods>} goods */
function terms({ starts_at, ends_at, limit_per_buyer, pay_within_seconds }) {
  const zone = { zone: timeZone };
  return [
    timeField({
      name: "starts_at",
      label: t("Starts"),
      value: starts_at,
      hint: t("{zone} time. Empty: on approval.", zone),
    }),
    timeField({ name: "ends_at", label: t("Ends"), value: ends_at, hint: t("{zone} time. Empty: never.", zone) }),
    integerField({
      name: "limit_per_buyer",
      label: t("Limit per buyer"),
      hint: t("Empty: no limit."),
      value: limit_per_buyer,
      min: 1,
      max: 1_000_000,
    }),
    integerField({
      name: "pay_within_seconds",
      label: t("{label} ({unit})", { label: t("Time to pay"), unit: t("seconds") }),
      hint: t("Then an unpaid order is closed."),
      value: pay_within_seconds,
      min: 1,
      max: 2_592_000,
      required: true,
    }),
  ];
}

/** @param {Partial<Goods>} goods */
function extras({ requires, brand, category, image_url, description, restore_limit }) {
  return [
    textField({ name: "brand", label: t("Brand"), value: brand, max: 64 }),
    textField({ name: "category", label: t("Category"), value: category, max: 64 }),
    textField({
      name: "requires",
      label: t("Required grant"),
      hint: t("Only buyers whose token carries it can order."),
      value: requires,
      max: 64,
    }),
    urlField({ name: "image_url", label: t("Image address"), value: image_url, wide: true }),
    textField({ name: "description", label: t("Description"), value: description, max: 10_000, lines: 3, wide: true }),
    checkField({
      name: "restore_limit",
      label: t("A cancelled or closed order frees the buyer’s limit"),
      value: restore_limit,
    }),
  ];
}
