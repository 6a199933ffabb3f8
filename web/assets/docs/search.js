/**
 * Returns an operation's text, with that of the parameters and bodies that it refers to. What those
 * refer to in turn is left out, or a common word would match nearly everything.
 * @param {any} spec
 * @param {string} path
 * @param {string} method
 */
function textOf(spec, path, method) {
  const own = JSON.stringify(spec.paths[path][method]);
  const references = [...own.matchAll(/#\/components\/(schemas|parameters)\/(\w+)/g)];
  const referred = references.map(([, kind, name]) => JSON.stringify(spec.components[kind][name]));
  return [method, path, own, ...referred].join(" ").toLowerCase();
}

/**
 * A plugin for Swagger UI, whose own filter looks only at the names of tags. This one keeps the
 * operations that hold every word typed. Its arguments are collections of Immutable.js.
 * @param {{getSystem: () => any}} system
 */
export function search(system) {
  /**
   * @param {any} tags
   * @param {string} phrase
   */
  function opsFilter(tags, phrase) {
    const spec = system.getSystem().specSelectors.specJson().toJS();
    const words = phrase.toLowerCase().split(/\s+/);
    /** @param {any} operation */
    function matches(operation) {
      const text = textOf(spec, operation.get("path"), operation.get("method"));
      return words.every((word) => text.includes(word));
    }
    return tags
      .map((/** @type {any} */ tag) => tag.set("operations", tag.get("operations").filter(matches)))
      .filter((/** @type {any} */ tag) => tag.get("operations").size > 0);
  }
  return { fn: { opsFilter } };
}
