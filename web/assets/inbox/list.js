import { fill, h } from "../common/dom.js";
import { patch } from "../common/patch.js";
import { icon } from "../common/pictures.js";
import { row } from "./row.js";
/** @import { Inbox } from "./inbox.js" */
/** @import { Phrases } from "../common/phrases.js" */
/** @import { Item } from "../common/types.js" */
/** @import { Menu, RowActions } from "./row.js" */

/** The scrolling list of items. */
export class List {
  #inbox;
  #phrases;
  #actions;
  /** @type {Menu | null} The one that is open. */
  #menu = null;
  /** The row that had the focus last. */
  #place = 0;
  #items = h("ul", { onkeydown: (key) => this.#onKey(key), onfocusin: () => (this.#place = this.#focusedIndex()) });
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
    const context = { phrases, actions: this.#actions, menu: this.#menu, toggleMenu: (/** @type {Item} */ item) => this.#toggleMenu(item) };
    patch(this.#items, (items ?? []).map((item) => row(item, context)));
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

  /** Forgets the open menu and the place of the focus. */
  reset() {
    this.#menu = null;
    this.#place = 0;
  }

  /** Gives the focus to the row that had it last, or else to the first. */
  resumeFocus() {
    this.#focusRow(this.#place);
  }

  /** @param {Item} item */
  async #toggleMenu(item) {
    if (this.#menu?.item.id === item.id) {
      this.#closeMenu();
      return;
    }
    /** @type {Menu} */
    const menu = { item, postIsMuted: null };
    const show = () => {
      this.draw();
      this.#items.querySelector(".tray")?.scrollIntoView({ block: "nearest" });
    };
    this.#menu = menu;
    show();
    if (!item.postId) return;
    // If this fails the menu offers to mute, and pressing that reports the failure.
    const level = await this.#inbox.subscriptionTo(item.postId).catch(() => "normal");
    menu.postIsMuted = level === "mute";
    if (this.#menu === menu) show();
  }

  #closeMenu() {
    /** @type {HTMLElement | null} */ (this.#items.querySelector('[aria-expanded="true"]'))?.focus();
    this.#menu = null;
    this.draw();
  }

  /** @param {number} index Held to the rows that there are. */
  #focusRow(index) {
    const links = this.#items.querySelectorAll("a");
    (links[Math.max(0, Math.min(index, links.length - 1))] ?? this.element).focus();
  }

  /** @returns {number} */
  #focusedIndex() {
    return [...this.#items.children].findIndex((element) => element.querySelector(":focus"));
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    if (event.key === "Escape" && this.#items.querySelector(".tray")) {
      event.preventDefault(); // Or the browser would close the whole panel.
      this.#closeMenu();
      return;
    }
    const at = this.#focusedIndex();
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: Infinity }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    event.stopPropagation();
    this.#focusRow(to);
  }
}
