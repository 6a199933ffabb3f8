import { labelControls, pathsAsText } from "./accessibility.js";
import { search } from "./search.js";

/** @typedef {{security?: object[]}} Operation */

/**
 * Fits the OpenAPI document to this page.
 * @param {{paths: Record<string, Record<string, Operation>>}} spec
 */
function adapt(spec) {
  // Swagger UI sends the last credential that an operation lists and the reader has entered. With the
  // service key last, a reader who has entered both kinds could never call as a user.
  for (const operation of Object.values(spec.paths).flatMap(Object.values)) operation.security?.reverse();
  // A proxy may serve Tidings under a prefix, which only the page's own address shows.
  return { ...spec, servers: [{ url: new URL(".", location.href).href.replace(/\/$/, "") }] };
}

/** A plugin that adapts the document once Swagger UI has parsed it. */
function adaptOnLoad() {
  const updateJsonSpec = (/** @type {(spec: object) => unknown} */ store) => (/** @type {any} */ spec) => store(adapt(spec));
  return { statePlugins: { spec: { wrapActions: { updateJsonSpec } } } };
}

const main = /** @type {Element} */ (document.querySelector("main"));
labelControls(main);
/** @type {any} */ (window).SwaggerUIBundle({
  domNode: main,
  // Converting it to JSON would cost the server some 10 MB.
  url: "openapi.yaml",
  deepLinking: true,
  filter: true,
  plugins: [adaptOnLoad, search, pathsAsText],
  // Its colours have too little contrast.
  syntaxHighlight: false,
  // Otherwise the page would show a badge from a validator on the internet.
  validatorUrl: null,
});
