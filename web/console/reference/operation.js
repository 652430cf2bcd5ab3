// One route or event of the reference: a line that opens to its parameters, body and answers.

import { h } from "../lib/dom.js";
import { badge, note } from "../ui/parts.js";
import { anchor, prose } from "./prose.js";
import { fieldEntry, schemaTree } from "./schema.js";

/** @import { Content } from '../lib/dom.js' */
/** @import { Tone } from '../lib/words.js' */
/** @import { Schema } from './schema.js' */

/** @typedef {{ description?: string, content?: Record<string, { schema?: Schema }> }} Body */

/**
 * @typedef {object} Operation
 * @property {string} method
 * @property {string} path
 * @property {string[]} [tags]
 * @property {string} [summary]
 * @property {string} [description]
 * @property {Record<string, unknown>[]} [security]
 * @property {{ name: string, in: string, required?: boolean, description?: string, schema: Schema }[]} [parameters]
 * @property {Body} [requestBody]
 * @property {Record<string, Body>} [responses]
 */

/** @type {Record<string, Tone>} */
const METHOD_TONES = { get: "info", post: "good", delete: "bad" };

/** @param {Operation} operation */
export function operationEntry(operation) {
  const { method, path, summary, description, security = [], parameters = [], requestBody, responses = {} } = operation;
  const tokens = security.flatMap(Object.keys).map((name) => name.replaceAll("_", " "));
  const line = [
    badge(method.toUpperCase(), METHOD_TONES[method] ?? "warn"),
    h("code", {}, path),
    note(summary?.replaceAll("`", "")),
  ];
  return h(
    "details",
    { class: "operation", id: anchor(`${method} ${path}`) },
    h("summary", {}, line),
    h(
      "div",
      { class: "stack" },
      prose(description),
      tokens.length > 0 && part("Authorization", h("p", {}, `Bearer: ${tokens.join(" or ")}`)),
      parameters.length > 0 && part("Parameters", h("ul", { class: "schema" }, parameters.map(parameterEntry))),
      requestBody && part("Body", bodyOf(requestBody)),
      part("Answers", Object.entries(responses).map(answer)),
    ),
  );
}

/**
 * @param {string} title
 * @param {Content} content
 */
const part = (title, content) => h("div", {}, h("h3", {}, title), content);

/** @param {NonNullable<Operation['parameters']>[0]} parameter */
function parameterEntry({ name, required, description, schema, in: place }) {
  return fieldEntry(name, { ...schema, description }, [`in ${place}`, ...(required ? ["required"] : [])]);
}

/** @param {Body} body */
function bodyOf({ description, content = {} }) {
  const types = Object.keys(content);
  const json = content["application/json"]?.schema;
  return [prose(description), types.length > 1 && note(types.join(" or ")), json && schemaTree(json)];
}

/** @param {[string, Body]} entry */
function answer([status, body]) {
  return h(
    "div",
    { class: "answer" },
    badge(status, status.startsWith("2") ? "good" : "plain"),
    h("div", {}, bodyOf(body)),
  );
}
