/** @typedef {Node | string | number | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Attributes */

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
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value === true) element.setAttribute(name, "");
    else if (present(value)) element.setAttribute(name, String(value));
  }
  fill(element, ...children);
  return element;
}

/**
 * Replaces an element's children, by the rules of {@link h}.
 * @param {Element} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  const kept = children.flat().filter(present);
  element.replaceChildren(...kept.map((child) => (child instanceof Node ? child : String(child))));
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
