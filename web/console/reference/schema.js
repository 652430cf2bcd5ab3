// A JSON Schema as a list of fields, with what is nested folded away.

import { h } from "../lib/dom.js";
import { prose } from "./prose.js";

/**
 * @typedef {object} Schema
 * @property {string | string[]} [type]
 * @property {string} [format]
 * @property {string} [description]
 * @property {unknown[]} [enum]
 * @property {Record<string, Schema>} [properties]
 * @property {string[]} [required]
 * @property {Schema} [items]
 * @property {Schema | boolean} [additionalProperties]
 * @property {Schema[]} [oneOf]
 * @property {Schema[]} [allOf]
 * @property {number} [minimum]
 * @property {number} [maximum]
 */

/**
 * The document with each `$ref` replaced by what it points to. No schema of this API contains itself.
 * @param {any} root
 * @param {any} [node]
 * @returns {any}
 */
export function resolved(root, node = root) {
  if (Array.isArray(node)) return node.map((each) => resolved(root, each));
  if (node === null || typeof node !== "object") return node;
  const { $ref, ...own } = node;
  const target = $ref
    ?.split("/")
    .slice(1)
    .reduce((/** @type {any} */ at, /** @type {string} */ key) => at[key], root);
  const entries = Object.entries(own).map(([key, value]) => [key, resolved(root, value)]);
  return { ...(target && resolved(root, target)), ...Object.fromEntries(entries) };
}

/**
 * @param {Schema} schema
 * @returns {HTMLElement | null} Null if it has no fields.
 */
export function schemaTree(schema) {
  const { properties, required = [], items, additionalProperties, oneOf = [] } = merged(schema);
  if (properties) {
    const fields = Object.entries(properties);
    const entries = fields.map(([name, each]) => fieldEntry(name, each, required.includes(name) ? ["required"] : []));
    return h("ul", { class: "schema" }, entries);
  }
  const inner = items ?? additionalProperties;
  if (typeof inner === "object") return schemaTree(inner);
  const shapes = oneOf.flatMap((each) => schemaTree(each) ?? []);
  const either = (/** @type {number} */ index) =>
    shapes.length > 1 && h("p", { class: "note" }, index ? "or" : "Either");
  return shapes.length
    ? h(
        "div",
        {},
        shapes.map((shape, index) => [either(index), shape]),
      )
    : null;
}

/**
 * @param {string} name
 * @param {Schema} schema
 * @param {string[]} remarks
 */
export function fieldEntry(name, schema, remarks) {
  const { description, enum: values, minimum, maximum } = { ...schema.oneOf?.find(isNotNull), ...merged(schema) };
  const bounds = [minimum !== undefined && `≥ ${minimum}`, maximum !== undefined && `≤ ${maximum}`];
  const traits = [typeName(schema), ...bounds, ...remarks].filter(Boolean).join(" · ");
  const nested = schemaTree(schema);
  return h(
    "li",
    {},
    h("code", { class: "name" }, name),
    h("span", { class: "note" }, traits),
    prose(description),
    values && prose(`One of ${values.map((value) => `\`${value}\``).join(", ")}`),
    nested && h("details", {}, h("summary", {}, "Fields"), nested),
  );
}

/** @param {Schema} schema */
const isNotNull = ({ type }) => type !== "null";

/**
 * @param {Schema} schema
 * @returns {Schema}
 */
function merged(schema) {
  if (!schema.allOf) return schema;
  const parts = schema.allOf.map(merged);
  // A lone part is a named type, wrapped to give it a description of its own.
  if (parts.length === 1) return { ...parts[0], description: schema.description ?? parts[0].description };
  return {
    type: "object",
    description: schema.description,
    properties: Object.assign({}, ...parts.map((part) => part.properties)),
    required: parts.flatMap((part) => part.required ?? []),
  };
}

/**
 * @param {Schema} schema
 * @returns {string}
 */
function typeName(schema) {
  const { type = "any JSON", format, items, oneOf, additionalProperties: values } = merged(schema);
  if (oneOf) return [...new Set(oneOf.map(typeName))].join(" or ");
  const names = [type].flat().map((name) => {
    if (name === "array" && items) return `list of ${typeName(items)}`;
    if (name === "object" && typeof values === "object") return `map of ${typeName(values)}`;
    return name === "string" && format ? format : name;
  });
  return names.join(" or ");
}
