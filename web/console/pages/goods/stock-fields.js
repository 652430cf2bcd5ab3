// The fields for units and warehouses.

import { h } from "../../lib/dom.js";
import { t } from "../../lib/i18n.js";
import { integerField, textField } from "../../ui/fields.js";
import { button } from "../../ui/parts.js";

/** @import { Field } from '../../ui/fields.js' */

const WAREHOUSE = { name: "warehouse", label: t("Warehouse"), max: 64, required: true };

/**
 * @param {string} name
 * @param {number} min
 */
export const unitsField = (name, min) => integerField({ name, label: t("Units"), min, max: 1e12, required: true });

/**
 * Offers the warehouses that the goods have, and takes a new name too. With several, none is chosen beforehand.
 * @param {string[]} names
 */
export function knownWarehouseField(names) {
  const field = textField({
    ...WAREHOUSE,
    hint: t("In use: {names}. A new name adds a warehouse.", { names: names.join(", ") }),
    value: names.length === 1 ? names[0] : "",
    input: { list: "warehouses" },
    wide: true,
  });
  field.node.append(
    h(
      "datalist",
      { id: "warehouses" },
      names.map((value) => h("option", { value })),
    ),
  );
  return field;
}

/**
 * The first stock of new goods, a row for each warehouse. It reads as `{ WAREHOUSE: units }`.
 * @returns {Field}
 */
export function stockField() {
  /** @type {Set<{ warehouse: Field, units: Field }>} */
  const rows = new Set();
  const list = h("div", { class: "stack" });

  /** @param {string} value */
  function addRow(value) {
    const row = { warehouse: textField({ ...WAREHOUSE, value }), units: unitsField("units", 0) };
    const remove = () => {
      rows.delete(row);
      node.remove();
      add.focus();
    };
    const node = h(
      "div",
      { class: "stock-row" },
      row.warehouse.node,
      row.units.node,
      rows.size > 0 && button(t("Remove"), remove, "quiet"),
    );
    rows.add(row);
    list.append(node);
    node.querySelector("input")?.focus();
  }

  function read() {
    const stock = new Map();
    for (const { warehouse, units } of rows) {
      warehouse.blame("");
      const name = warehouse.read();
      if (name && stock.has(name)) warehouse.blame(t("This warehouse is listed twice."));
      stock.set(name, units.read());
    }
    return Object.fromEntries(stock);
  }

  const add = button(t("Add a warehouse"), () => addRow(""));
  addRow("main");
  const node = h("div", { class: "field wide stack" }, list, h("div", {}, add));
  return { name: "stock", node, read, blame: (message) => [...rows][0].units.blame(message) };
}
