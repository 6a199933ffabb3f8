// The parts of an OpenAPI 3 document that this page shows.

/**
 * @typedef {object} Schema
 * @property {string} [$ref]
 * @property {string | string[]} [type]
 * @property {string} [format]
 * @property {string} [description]
 * @property {boolean} [nullable]
 * @property {unknown[]} [enum]
 * @property {unknown} [default]
 * @property {number} [minimum]
 * @property {number} [maximum]
 * @property {number} [maxLength]
 * @property {number} [maxItems]
 * @property {string[]} [required]
 * @property {Record<string, Schema>} [properties]
 * @property {Schema | boolean} [additionalProperties]
 * @property {Schema} [items]
 * @property {Schema[]} [allOf]
 * @property {Schema[]} [oneOf]
 * @property {Schema[]} [anyOf]
 */

/** @typedef {{$ref?: string, name: string, in: string, required?: boolean, description?: string, schema?: Schema}} Parameter */
/** @typedef {{schema?: Schema, example?: unknown, examples?: Record<string, {$ref?: string, value?: unknown}>}} Media */
/** @typedef {{$ref?: string, description?: string, content?: Record<string, Media>}} Body */

/**
 * @typedef {object} Operation
 * @property {string} [operationId]
 * @property {string} [summary]
 * @property {string} [description]
 * @property {string[]} [tags]
 * @property {Parameter[]} [parameters]
 * @property {Body} [requestBody]
 * @property {Record<string, Body>} [responses]
 * @property {Record<string, string[]>[]} [security]
 * @property {{url: string}[]} [servers]
 */

/**
 * @typedef {object} Spec
 * @property {{title: string, version: string, description?: string}} info
 * @property {{url: string}[]} [servers]
 * @property {{name: string, description?: string}[]} [tags]
 * @property {Record<string, Record<string, Operation> & Pick<Operation, "parameters" | "servers">>} paths
 * @property {Operation["security"]} [security]
 * @property {{schemas?: Record<string, Schema>, securitySchemes?: Record<string, {description?: string}>}} [components]
 */

/** @typedef {Operation & {id: string, method: string, path: string, base: string, parameters: Parameter[]}} Route */

const METHODS = ["get", "post", "put", "patch", "delete"];

/**
 * Follows a reference within the document. Fields beside it override its target's.
 * @template {{$ref?: string}} Node
 * @param {Spec} spec
 * @param {Node} node
 * @returns {Node}
 */
export function resolve(spec, node) {
  const { $ref, ...own } = node;
  if (!$ref) return node;
  const target = $ref.split("/").slice(1).reduce((/** @type {any} */ parent, key) => parent[key], spec);
  return { ...resolve(spec, target), ...own };
}

/**
 * Groups the operations by their first tag, in the order that the tags are declared.
 * @param {Spec} spec
 * @returns {{name: string, description?: string, routes: Route[]}[]}
 */
export function sections(spec) {
  const byTag = new Map((spec.tags ?? []).map((tag) => [tag.name, { ...tag, routes: /** @type {Route[]} */ ([]) }]));
  for (const [path, item] of Object.entries(spec.paths)) {
    for (const method of METHODS.filter((name) => name in item)) {
      const operation = item[method];
      const name = operation.tags?.[0] ?? "Other";
      const section = byTag.get(name) ?? { name, routes: [] };
      byTag.set(name, section);
      section.routes.push({
        ...operation,
        id: operation.operationId ?? method + path.replace(/\W+/g, "-"),
        method,
        path,
        base: (operation.servers ?? item.servers ?? spec.servers)?.[0]?.url.replace(/\/$/, "") ?? "",
        parameters: [...(item.parameters ?? []), ...(operation.parameters ?? [])].map((parameter) => resolve(spec, parameter)),
        security: operation.security ?? spec.security,
      });
    }
  }
  return [...byTag.values()].filter(({ routes }) => routes.length > 0);
}
