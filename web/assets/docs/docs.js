import { request } from "../common/request.js";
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

/** @type {any} */ (window).SwaggerUIBundle({
  domNode: document.querySelector("main"),
  spec,
  deepLinking: true,
  filter: true,
  plugins: [search(spec)],
  // Otherwise the page would show a badge from a validator on the internet.
  validatorUrl: null,
});
