import { markMoved } from "./clicks.js";
import { attributesOf, setAttributes, toNodes } from "./dom.js";
/** @import { Child } from "./dom.js" */

const ROWS = "[data-key]";
const FOCUSABLE = "a[href], button, input, select, textarea, summary, [tabindex]";

/** @type {WeakMap<Node, Element>} The element that each placeholder stands for. */
const embedded = new WeakMap();

/** @type {WeakSet<Node>} Embedded elements, which must never be reused for something else. */
const standalone = new WeakSet();

/**
 * Makes an element's children look like the given ones, and changes only what differs. Nodes that
 * stay keep their focus, selection, scroll position and typed text.
 *
 *     patch(list, users.map((user) => h("li", { "data-key": user.id }, user.name)));
 *
 * Give each row of a list a `data-key`. A row that moves on screen ignores clicks for a moment (see
 * `guardClicks`), and one that goes hands the focus to its neighbour. Other siblings are matched by
 * their tag and their `name`, or else their first class.
 *
 * A given element that matches an old one is thrown away, once its attributes and listeners have
 * been copied. So a listener must find its element in `event.currentTarget`, and an element that you
 * hold on to must go through {@link embed}.
 * @param {Element} parent
 * @param {...(Child | Child[])} children
 */
export function patch(parent, ...children) {
  const root = /** @type {ParentNode} */ (parent.getRootNode());
  const restoreFocus = rememberFocus(parent);
  const before = rowPositions(root);
  patchChildren(parent, toNodes(children));
  markMovedRows(before, rowPositions(root));
  restoreFocus();
}

/**
 * Returns a placeholder for an element that draws itself. {@link patch} puts the element there, and
 * does not look inside it.
 * @param {Element} element
 */
export function embed(element) {
  const placeholder = new Comment();
  embedded.set(placeholder, element);
  standalone.add(element);
  return placeholder;
}

/**
 * @param {Node} parent
 * @param {Node[]} wanted
 */
function patchChildren(parent, wanted) {
  /** @type {Map<string, Node[]>} */
  const unused = new Map();
  for (const node of parent.childNodes) {
    if (standalone.has(node)) continue;
    const name = identity(node);
    unused.set(name, [...(unused.get(name) ?? []), node]);
  }
  const nodes = wanted.map((node) => embedded.get(node) ?? patchNode(unused.get(identity(node))?.shift() ?? node, node));
  arrange(parent, nodes);
}

/**
 * @param {Node} old The same as `wanted` if that is new. It may still hold placeholders.
 * @param {Node} wanted
 * @returns {Node} The one of the two to show.
 */
function patchNode(old, wanted) {
  if (old instanceof Text) {
    if (old.data !== wanted.nodeValue) old.data = wanted.nodeValue ?? "";
    return old;
  }
  const attributes = attributesOf(wanted);
  if (!attributes || !attributesOf(old)) return old.isEqualNode(wanted) ? old : wanted;
  setAttributes(/** @type {Element} */ (old), attributes);
  patchChildren(old, [...wanted.childNodes]);
  return old;
}

/** @param {Node} node */
function identity(node) {
  if (!(node instanceof Element)) return node.nodeName;
  return `${node.nodeName} ${node.getAttribute("data-key") ?? node.getAttribute("name") ?? node.classList[0]}`;
}

/**
 * Puts the children in order with few moves, since a node that is moved loses its selection.
 * @param {Node} parent
 * @param {Node[]} nodes
 */
function arrange(parent, nodes) {
  const kept = new Set(nodes);
  for (const node of [...parent.childNodes]) {
    if (!kept.has(node)) node.remove();
  }
  let next = parent.firstChild;
  for (const node of nodes) {
    // When one node has gone down the list, step over it. It is moved when its turn comes.
    if (next?.nextSibling === node) next = next.nextSibling;
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * @param {ParentNode} root
 * @returns {Map<Element, number>} The top of each row that is displayed.
 */
function rowPositions(root) {
  const displayed = [...root.querySelectorAll(ROWS)].filter((row) => row.getClientRects().length > 0);
  return new Map(displayed.map((row) => [row, Math.round(row.getBoundingClientRect().top)]));
}

/**
 * A new row counts as moved if it has taken the place of another.
 * @param {Map<Element, number>} before
 * @param {Map<Element, number>} after
 */
function markMovedRows(before, after) {
  const taken = new Set(before.values());
  for (const [row, top] of after) {
    const moved = before.has(row) ? before.get(row) !== top : taken.has(top);
    if (moved) markMoved(row);
  }
}

/**
 * Returns a function that keeps the focus from falling to the page. If the focused element has gone,
 * the focus goes to the nearest thing left: its row, a neighbouring row, or what held them.
 * @param {Element} parent
 */
function rememberFocus(parent) {
  const { activeElement: focused } = /** @type {Document | ShadowRoot} */ (parent.getRootNode());
  /** @type {(Element | null)[]} */
  const candidates = [];
  for (let element = focused; element && parent.contains(element); element = element.parentElement) {
    candidates.push(element);
    if (element.matches(ROWS)) candidates.push(element.nextElementSibling, element.previousElementSibling);
  }
  if (candidates.length > 0) candidates.push(parent.closest(FOCUSABLE));

  return () => {
    const root = /** @type {Document | ShadowRoot} */ (parent.getRootNode());
    if (root.activeElement === focused) return;
    for (const candidate of candidates) {
      const target = candidate?.matches(FOCUSABLE) ? candidate : candidate?.querySelector(FOCUSABLE);
      if (!(target instanceof HTMLElement)) continue;
      target.focus({ preventScroll: true });
      if (root.activeElement === target) return;
    }
  };
}
