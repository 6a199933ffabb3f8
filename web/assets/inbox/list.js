import { fill, h } from "../common/dom.js";
import { icon } from "../common/pictures.js";
import { Row } from "./row.js";
/** @import { Inbox } from "./inbox.js" */
/** @import { Phrases } from "../common/phrases.js" */
/** @import { RowActions } from "./row.js" */

/** The scrolling list of items. */
export class List {
  #inbox;
  #phrases;
  #actions;
  /** @type {Map<string, Row>} In the order shown. */
  #rows = new Map();
  #items = h("ul", { onkeydown: (key) => this.#moveFocus(key) });
  #status = h("div", { class: "status" });
  #more;
  #nearEnd;

  /**
   * @param {Inbox} inbox
   * @param {Phrases} phrases
   * @param {RowActions} actions
   */
  constructor(inbox, phrases, actions) {
    this.#inbox = inbox;
    this.#phrases = phrases;
    this.#actions = actions;
    this.#more = h("button", { class: "plain next", onclick: () => (inbox.listFailed ? inbox.reload() : inbox.loadMore()) });
    this.element = h("div", { class: "scroll list", tabindex: -1 }, this.#items, this.#status, this.#more);
    this.#nearEnd = new IntersectionObserver((entries) => entries.at(-1)?.isIntersecting && inbox.loadMore(), {
      root: this.element,
      rootMargin: "200px",
    });
  }

  draw() {
    const { items, nextCursor, listFailed, filter } = this.#inbox;
    const phrases = this.#phrases;
    this.#drawRows();
    this.#items.ariaBusy = String(!items && !listFailed);

    if (listFailed) fill(this.#status, phrases.text("loadFailed"));
    else if (!items) fill(this.#status, phrases.text("loading"));
    else if (items.length === 0) fill(this.#status, icon("bell"), phrases.text(filter.unread ? "allCaughtUp" : "nothingHere"));
    else fill(this.#status);

    this.#more.textContent = phrases.text(listFailed ? "retry" : "showMore");
    this.#more.hidden = !nextCursor && !listFailed;
    // Observing afresh reports the button again if a page was too short to push it out of view.
    this.#nearEnd.disconnect();
    if (nextCursor && !listFailed) this.#nearEnd.observe(this.#more);
  }

  /** Moves as few rows as it can, and hands the focus to a neighbour when its row goes. */
  #drawRows() {
    const focused = /** @type {HTMLElement | null} */ (this.#items.querySelector(":focus"));
    const focusedAt = this.#focusedIndex();
    const before = this.#rows;
    this.#rows = new Map();
    for (const item of this.#inbox.items ?? []) {
      const row = before.get(item.id) ?? new Row(item, this.#phrases, this.#actions);
      row.update(item);
      this.#rows.set(item.id, row);
    }
    for (const [id, row] of before) if (!this.#rows.has(id)) row.element.remove();
    let next = this.#items.firstElementChild;
    for (const { element } of this.#rows.values()) {
      if (element === next) next = next.nextElementSibling;
      else this.#items.insertBefore(element, next);
    }
    if (focused?.isConnected) focused.focus({ preventScroll: true });
    else if (focused) this.focusRow(focusedAt);
  }

  /** @param {number} index Held to the rows that there are. */
  focusRow(index) {
    const rows = [...this.#rows.values()];
    (rows[Math.max(0, Math.min(index, rows.length - 1))]?.link ?? this.element).focus();
  }

  #focusedIndex() {
    return [...this.#rows.values()].findIndex(({ element }) => element.querySelector(":focus"));
  }

  /** @param {KeyboardEvent} event */
  #moveFocus(event) {
    const at = this.#focusedIndex();
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: Infinity }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    this.focusRow(to);
  }
}
