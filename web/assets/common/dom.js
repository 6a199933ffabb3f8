/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

/** @type {WeakMap<Node, Attributes>} What each element was last given. */
const given = new WeakMap();

/**
 * Builds an element. A string child always becomes a text node, never markup.
 * A function under `onclick` and the like becomes a listener. False and null
 * attributes and children are left out.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  setAttributes(element, attributes);
  fill(element, ...children);
  return element;
}

/**
 * Replaces an element's children, by the rules of {@link h}. For content that is drawn more than
 * once, use `patch`.
 * @param {Element} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...toNodes(children));
}

/**
 * @param {(Child | Child[])[]} children
 * @returns {Node[]}
 */
export function toNodes(children) {
  return children.flat().filter(present).map((child) => (child instanceof Node ? child : new Text(String(child))));
}

/**
 * @param {Node} node
 * @returns {Attributes | undefined} Undefined unless {@link h} built the node.
 */
export function attributesOf(node) {
  return given.get(node);
}

/**
 * Changes the attributes and listeners that differ from those given last time. What the user or
 * other code has set since, such as `open` on a `<details>`, is left alone.
 * @param {Element} element
 * @param {Attributes} attributes
 */
export function setAttributes(element, attributes) {
  const previous = given.get(element) ?? {};
  given.set(element, attributes);
  for (const name of Object.keys({ ...previous, ...attributes })) {
    const [before, value] = [previous[name], attributes[name]];
    if (value === before) continue;
    if (typeof before === "function") element.removeEventListener(name.slice("on".length), before);
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    // A Content-Security-Policy refuses the attribute, and allows the property.
    else if (name === "style" && element instanceof HTMLElement) element.style.cssText = String(value || "");
    else if (present(value)) element.setAttribute(name, value === true ? "" : String(value));
    else element.removeAttribute(name);
  }
}

/** @param {unknown} value */
function present(value) {
  return value !== false && value !== null && value !== undefined;
}

/**
 * Resolves an address against the page. Any scheme but http and https gives
 * null, so that a stored `javascript:` address is never followed.
 * @param {string | null | undefined} address
 * @returns {string | null}
 */
export function webUrl(address) {
  if (!address) return null;
  try {
    const url = new URL(address, document.baseURI);
    return url.protocol === "http:" || url.protocol === "https:" ? url.href : null;
  } catch {
    return null;
  }
}

/**
 * @param {unknown} error
 * @returns {string}
 */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}
