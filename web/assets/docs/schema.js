import { h } from "../common/dom.js";
import { inline } from "./prose.js";
import { resolve } from "./spec.js";
/** @import { Child } from "../common/dom.js" */
/** @import { Schema, Spec } from "./spec.js" */

/** @typedef {{name: string, schema: Schema, note?: string, description?: string}} Field */

/**
 * Names a type. A named schema is a link and is not expanded, which also ends recursion.
 * @param {Schema} schema
 * @returns {Child[]}
 */
export function typeOf(schema) {
  const name = schema.$ref?.split("/").at(-1);
  if (name) return [h("a", { href: `#schema-${name}` }, name)];
  const orNull = schema.nullable && " or null";
  const parts = schema.oneOf ?? schema.anyOf ?? schema.allOf;
  if (parts) return [...parts.flatMap((part, index) => [index > 0 && (schema.allOf ? " and " : " or "), ...typeOf(part)]), orNull];
  if (schema.items) return ["array of ", ...typeOf(schema.items), orNull];
  if (typeof schema.additionalProperties === "object") return ["map of ", ...typeOf(schema.additionalProperties), orNull];
  if (schema.enum) return [schema.enum.map((value) => JSON.stringify(value)).join(" | "), orNull];
  return [[schema.type ?? "any"].flat().join(" or "), schema.format && ` (${schema.format})`, orNull];
}

/** @param {Schema} schema */
function limitsOf(schema) {
  const { minimum, maximum, maxLength, maxItems } = schema;
  return [
    minimum !== undefined && `at least ${minimum}`,
    maximum !== undefined && `at most ${maximum}`,
    maxLength !== undefined && `up to ${maxLength} characters`,
    maxItems !== undefined && `up to ${maxItems} items`,
    schema.default !== undefined && `default ${JSON.stringify(schema.default)}`,
  ].filter(Boolean).join(", ");
}

/**
 * Lists an object's fields, with those of unnamed objects inside it.
 * @param {Spec} spec
 * @param {Schema} schema
 * @param {string} [prefix]
 * @returns {Field[]}
 */
export function fieldsOf(spec, schema, prefix = "") {
  const { properties = {}, required = [], allOf = [] } = resolve(spec, schema);
  const own = Object.entries(properties).flatMap(([key, field]) => {
    const name = prefix + key;
    const inner = field.items ?? field;
    const nested = inner.properties ? fieldsOf(spec, inner, `${name}${field.items ? "[]" : ""}.`) : [];
    return [{ name, schema: field, note: required.includes(key) ? "required" : undefined }, ...nested];
  });
  return [...allOf.flatMap((part) => fieldsOf(spec, part, prefix)), ...own];
}

/** @param {Field[]} fields */
export function fieldList(fields) {
  const rows = fields.flatMap(({ name, schema, note, description }) => [
    h("dt", {}, h("code", {}, name), note && h("small", {}, note)),
    h("dd", {}, h("span", { class: "type" }, typeOf(schema)), h("small", {}, limitsOf(schema)), h("div", {}, inline(description ?? schema.description))),
  ]);
  return rows.length > 0 && h("dl", {}, rows);
}
