import { request } from "../common/request.js";
import { labelControls, pathsAsText } from "./accessibility.js";
import { search } from "./search.js";

/** @typedef {{security?: Record<string, string[]>[]}} Operation */

/**
 * Swagger UI sends the last credential that an operation lists and the reader has entered. With the
 * service key last, a reader who has entered both kinds could never call as a user.
 * @param {{paths: Record<string, Record<string, Operation>>}} spec
 */
function preferUserToken(spec) {
  for (const operation of Object.values(spec.paths).flatMap(Object.values)) operation.security?.reverse();
}

const spec = await request("openapi.json");
preferUserToken(spec);
// A proxy may serve Tidings under a prefix, which only the page's own address shows.
spec.servers = [{ url: new URL(".", location.href).href.replace(/\/$/, "") }];

const main = /** @type {Element} */ (document.querySelector("main"));
labelControls(main);
/** @type {any} */ (window).SwaggerUIBundle({
  domNode: main,
  spec,
  deepLinking: true,
  filter: true,
  plugins: [search(spec), pathsAsText],
  // Its colours have too little contrast.
  syntaxHighlight: false,
  // Otherwise the page would show a badge from a validator on the internet.
  validatorUrl: null,
});
