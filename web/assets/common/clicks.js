/** People need about this long to notice that what they aimed at has moved. */
const REACTION_MS = 400;

const CONTROLS = "a, button, summary, [role=button]";

/** @type {WeakMap<Element, number>} */
const movedTimers = new WeakMap();

/** @type {WeakSet<Element>} */
const busy = new WeakSet();

/**
 * Drops the presses of links and buttons under `root` that the user cannot have meant: the second
 * click of a double click, a click on a row that has just moved, and the repeats of a held Enter.
 * Call it once for a document or a shadow root.
 * @param {Document | ShadowRoot} root
 */
export function guardClicks(root) {
  /** @param {Event} event */
  const guard = (event) => {
    const control = event.target instanceof Element && event.target.closest(CONTROLS);
    if (!control || !isAccidental(event, control)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
  };
  root.addEventListener("click", guard, { capture: true });
  root.addEventListener("keydown", guard, { capture: true });
}

/**
 * @param {Event} event
 * @param {Element} control
 */
function isAccidental(event, control) {
  if (event instanceof KeyboardEvent) return event.repeat && event.key === "Enter";
  // A click by keyboard counts 0. It goes to the focus, which moves with its row.
  const clicks = event instanceof MouseEvent ? event.detail : 0;
  return clicks > 1 || (clicks === 1 && control.closest("[data-moved]") !== null);
}

/**
 * Makes {@link guardClicks} drop clicks on a row for a moment.
 * @param {Element} row
 */
export function markMoved(row) {
  row.toggleAttribute("data-moved", true);
  clearTimeout(movedTimers.get(row));
  movedTimers.set(row, setTimeout(() => row.removeAttribute("data-moved"), REACTION_MS));
}

/**
 * Wraps a listener so that its element does nothing more until the work has ended. Meanwhile the
 * element is `aria-disabled`, because one that is really disabled would lose the focus.
 * @template {Event} E
 * @param {(event: E) => unknown} work
 * @returns {(event: E) => Promise<void>}
 */
export function oneAtATime(work) {
  return async (event) => {
    const element = /** @type {Element} */ (event.currentTarget);
    if (busy.has(element)) return;
    busy.add(element);
    element.ariaDisabled = "true";
    try {
      await work(event);
    } finally {
      busy.delete(element);
      element.ariaDisabled = null;
    }
  };
}
