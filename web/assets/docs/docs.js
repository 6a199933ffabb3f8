import { fill, h, messageOf } from "../common/dom.js";
import { inline, prose } from "./prose.js";
import { fieldList, fieldsOf, typeOf } from "./schema.js";
import { resolve, sections } from "./spec.js";
/** @import { Body, Route, Spec } from "./spec.js" */

const nav = /** @type {HTMLElement} */ (document.querySelector("nav"));
const main = /** @type {HTMLElement} */ (document.querySelector("main"));

/** @param {Route} route */
function methodTag({ method }) {
  return h("span", { class: `method ${method}` }, method.toUpperCase());
}

/**
 * @param {Spec} spec
 * @param {Body} body
 */
function contentOf(spec, { content = {} }) {
  return Object.entries(content).flatMap(([mediaType, { schema = {}, example, examples = {} }]) => {
    const samples = example === undefined ? Object.values(examples).map((named) => resolve(spec, named).value) : [example];
    return [
      h("p", { class: "type" }, typeOf(schema), h("small", {}, mediaType)),
      fieldList(fieldsOf(spec, schema)),
      ...samples.map((sample) => h("pre", {}, typeof sample === "string" ? sample : JSON.stringify(sample, null, 2))),
    ];
  });
}

/**
 * @param {Spec} spec
 * @param {Route} route
 */
function operation(spec, route) {
  const callers = (route.security ?? []).map((choice) => Object.keys(choice).join(" + ") || "no credentials");
  const parameters = route.parameters.map(({ name, schema = {}, description, required, in: place }) => ({
    name,
    schema,
    description,
    note: required ? `${place}, required` : place,
  }));
  const body = route.requestBody && resolve(spec, route.requestBody);
  const responses = Object.entries(route.responses ?? {}).map(([status, reference]) => {
    const response = resolve(spec, reference);
    const line = [h("code", { class: status < "400" ? "good" : "bad" }, status), h("span", {}, inline(response.description))];
    if (!response.content) return h("div", { class: "response" }, line);
    return h("details", {}, h("summary", { class: "response" }, line), contentOf(spec, response));
  });
  return h(
    "article",
    { id: route.id, class: "operation" },
    h("h3", {}, h("a", { href: `#${route.id}` }, route.summary ?? route.path)),
    h("p", { class: "route" }, methodTag(route), h("code", {}, route.base + route.path), h("small", {}, callers.join(" or ") || "no credentials")),
    prose(route.description),
    parameters.length > 0 && [h("h4", {}, "Parameters"), fieldList(parameters)],
    body && [h("h4", {}, "Body"), ...prose(body.description), ...contentOf(spec, body)],
    h("h4", {}, "Responses"),
    responses,
  );
}

/** @param {Spec} spec */
function drawReference(spec) {
  const { schemas = {}, securitySchemes = {} } = spec.components ?? {};
  fill(
    main,
    h("h1", {}, spec.info.title, h("small", {}, `version ${spec.info.version}`)),
    h("p", {}, h("a", { href: "openapi.yaml" }, "openapi.yaml"), " · ", h("a", { href: "openapi.json" }, "openapi.json")),
    prose(spec.info.description),
    h("h2", { id: "credentials" }, "Credentials"),
    h("dl", {}, Object.entries(securitySchemes).flatMap(([name, { description }]) => [h("dt", {}, h("code", {}, name)), h("dd", {}, inline(description))])),
    sections(spec).map(({ name, description, routes }) =>
      h("section", {}, h("h2", {}, name), prose(description), routes.map((route) => operation(spec, route))),
    ),
    h("h2", { id: "schemas" }, "Schemas"),
    Object.entries(schemas).map(([name, schema]) =>
      h("article", { id: `schema-${name}` }, h("h3", {}, name), prose(schema.description), fieldList(fieldsOf(spec, schema)) || h("p", { class: "type" }, typeOf(schema))),
    ),
  );
}

/** @param {Spec} spec */
function drawIndex(spec) {
  const index = h("div");
  /** @param {string} words */
  const list = (words) => {
    /** @param {Route} route */
    const matches = ({ method, path, summary }) => `${method} ${path} ${summary}`.toLowerCase().includes(words.trim().toLowerCase());
    const groups = sections(spec).flatMap(({ name, routes }) => {
      const links = routes.filter(matches).map((route) => h("a", { href: `#${route.id}`, title: route.path }, methodTag(route), route.summary ?? route.path));
      return links.length > 0 ? [h("h2", {}, name), ...links] : [];
    });
    fill(index, groups.length > 0 ? groups : h("p", {}, "No operation matches."), h("h2", {}, h("a", { href: "#schemas" }, "Schemas")));
  };
  list("");
  fill(
    nav,
    h("a", { class: "brand", href: "#" }, h("img", { src: "assets/common/icon.svg", alt: "" }), spec.info.title),
    h("input", { type: "search", placeholder: "Find an operation", "aria-label": "Find an operation", oninput: ({ target }) => list(target.value) }),
    index,
  );
}

try {
  const response = await fetch("openapi.json");
  if (!response.ok) throw new Error(`openapi.json answered ${response.status}`);
  /** @type {Spec} */
  const spec = await response.json();
  drawIndex(spec);
  drawReference(spec);
  // The browser looked for the anchor before it existed.
  document.getElementById(location.hash.slice(1))?.scrollIntoView();
} catch (error) {
  main.prepend(h("p", { role: "alert", class: "bad" }, `The reference could not be shown: ${messageOf(error)}`));
}
