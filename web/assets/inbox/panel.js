import { fill, h, webUrl } from "../common/dom.js";
import { BackButton } from "./back.js";
import { Filters } from "./filters.js";
import { List } from "./list.js";
import { icon } from "../common/pictures.js";
import { Settings } from "./settings.js";
/** @import { Inbox } from "./inbox.js" */
/** @import { Push } from "./push.js" */
/** @import { Phrases } from "../common/phrases.js" */
/** @import { Actor, Item } from "../common/types.js" */

/** At this width the styles make the panel fill the screen. */
const PHONE = matchMedia("(max-width: 520px)");

/**
 * What opens under the bell. It is a popover, so no style of the page can clip
 * or cover it, and the browser closes it on Escape or a click outside.
 */
export class Panel {
  #inbox;
  #phrases;
  #announceOpen;
  #list;
  #markAll;
  #settingsButton;
  #offline = h("p", { class: "offline", role: "status" });
  #toast = h("p", { class: "toast", role: "status" });
  #settings;
  #filters;
  #backButton;

  /**
   * @param {Inbox} inbox
   * @param {Phrases} phrases
   * @param {Push} push
   * @param {(item: Item) => boolean} announceOpen Tells the page of a click. False means that the page will navigate.
   * @param {AbortSignal} signal
   */
  constructor(inbox, phrases, push, announceOpen, signal) {
    this.#inbox = inbox;
    this.#phrases = phrases;
    this.#announceOpen = announceOpen;
    this.#backButton = new BackButton(() => this.isOpen && this.element.hidePopover(), signal);
    this.#list = new List(inbox, phrases, {
      open: (item, click) => this.#open(item, click),
      markRead: (item) => this.#attempt(() => inbox.markRead(item)),
      dismiss: (item) => this.#attempt(() => inbox.change("DELETE", `/notifications/${item.id}`)),
      muteUser: (actor) => this.#attempt(() => this.#muteUser(actor)),
      mutePost: (postId) => this.#attempt(() => this.#mutePost(postId)),
      unmutePost: (postId) => this.#attempt(() => this.#unmutePost(postId)),
    });
    this.#settings = new Settings(inbox, phrases, push, (work) => this.#attempt(work));
    this.#filters = new Filters(inbox, phrases);
    this.#markAll = h("button", { class: "plain", name: "read-all", onclick: () => this.#attempt(() => inbox.markAllRead()) }, phrases.text("markAllRead"));
    this.#settingsButton = h(
      "button",
      { class: "icon", name: "settings", "aria-label": phrases.text("settings"), title: phrases.text("settings"), onclick: () => this.#showSettings(Boolean(this.#settings.element.hidden)) },
      icon("settings"),
    );

    this.element = h(
      "div",
      { class: "panel themed", part: "panel", id: "panel", popover: "auto", role: "dialog", "aria-labelledby": "title", tabindex: -1, autofocus: true },
      h(
        "header",
        { role: "none" },
        h("h2", { id: "title" }, phrases.text("notifications")),
        this.#markAll,
        this.#settingsButton,
        h("button", { class: "icon", "aria-label": phrases.text("close"), title: phrases.text("close"), popovertarget: "panel" }, icon("close")),
      ),
      this.#filters.element,
      this.#offline,
      // It is drawn at the bottom, but comes before the list, whose end Tab might never reach.
      this.#toast,
      this.#list.element,
      this.#settings.element,
    );
    this.element.addEventListener("beforetoggle", ({ newState }) => {
      fill(this.#toast);
      this.#showSettings(false);
      this.#list.reset();
      inbox.setOpen(newState === "open");
      if (newState === "closed") this.#backButton.release();
      else if (PHONE.matches) this.#backButton.capture();
      this.element.ariaModal = String(PHONE.matches);
      this.draw();
    });
    this.element.addEventListener("keydown", (event) => {
      if (event.key === "Tab") this.#keepFocusInside(event);
      if (event.key !== "ArrowDown" || this.#list.element.hidden) return;
      event.preventDefault();
      this.#list.resumeFocus();
    });
  }

  get isOpen() {
    return this.element.matches(":popover-open");
  }

  draw() {
    const inbox = this.#inbox;
    this.#filters.draw();
    // A button that is really disabled would drop the focus just after being pressed.
    this.#markAll.ariaDisabled = String(inbox.unreadIn(inbox.filter) === 0);
    const state = inbox.offline ? this.#phrases.text("reconnecting") : "";
    if (this.#offline.textContent !== state) this.#offline.textContent = state;
    this.#list.draw();
  }

  /**
   * @param {Item} item
   * @param {MouseEvent} click
   */
  #open(item, click) {
    if (!item.read) this.#attempt(() => this.#inbox.markRead(item));
    if (click.button !== 0 || click.ctrlKey || click.metaKey || click.shiftKey) return;
    if (!this.#announceOpen(item)) click.preventDefault();
    const url = webUrl(item.url);
    if (!url && !click.defaultPrevented) return;

    const hasOwnEntry = this.#backButton.giveUp();
    this.element.hidePopover();
    if (!url || click.defaultPrevented) return;
    // The browser tells nobody of a link to the present address, so a page that scrolls by script would stay put.
    if (url === location.href) dispatchEvent(new HashChangeEvent("hashchange", { oldURL: url, newURL: url }));
    if (hasOwnEntry) {
      click.preventDefault();
      location.replace(url);
    }
  }

  /**
   * Makes Tab go round, since the page's next control may be under the panel.
   * @param {KeyboardEvent} event
   */
  #keepFocusInside(event) {
    const controls = /** @type {NodeListOf<HTMLElement>} */ (this.element.querySelectorAll("button, input, select, a"));
    const stops = [...controls].filter((control) => control.checkVisibility() && !control.matches(":disabled"));
    const [first, last] = [stops[0], stops[stops.length - 1]];
    const focused = /** @type {Node} */ (event.target);
    const lastIsAhead = Boolean(focused.compareDocumentPosition(last) & Node.DOCUMENT_POSITION_FOLLOWING);
    const wouldLeave = event.shiftKey ? focused === first || focused === this.element : !lastIsAhead;
    if (!wouldLeave) return;
    event.preventDefault();
    (event.shiftKey ? last : first).focus();
  }

  /** @param {Actor} actor */
  async #muteUser(actor) {
    const path = `/users/${actor.id}/mute`;
    await this.#inbox.change("PUT", path);
    this.#offerUndo(this.#phrases.text("userMuted", { name: this.#phrases.nameOf(actor) }), () => this.#inbox.change("DELETE", path));
  }

  /** @param {string} postId */
  async #mutePost(postId) {
    const inbox = this.#inbox;
    const before = await inbox.subscriptionTo(postId);
    await inbox.subscribe(postId, "mute");
    this.#offerUndo(this.#phrases.text("postMuted"), () => inbox.subscribe(postId, before));
  }

  /** @param {string} postId */
  async #unmutePost(postId) {
    await this.#inbox.unmutePost(postId);
    this.#offerUndo(this.#phrases.text("postUnmuted"), () => this.#inbox.subscribe(postId, "mute"));
  }

  /**
   * Gives the focus to Undo, which gives it back to where it was.
   * @param {string} done
   * @param {() => Promise<unknown>} undo
   */
  #offerUndo(done, undo) {
    const previous = /** @type {HTMLElement | null} */ (this.element.querySelector(":focus"));
    const onclick = () => {
      (previous?.isConnected ? previous : this.element).focus();
      this.#attempt(undo);
    };
    const button = h("button", { class: "plain", name: "undo", "aria-describedby": "done", onclick }, this.#phrases.text("undo"));
    fill(this.#toast, h("span", { id: "done" }, done), button);
    button.focus();
  }

  /** @param {boolean} shown */
  #showSettings(shown) {
    this.#settings.show(shown);
    this.#list.element.hidden = this.#filters.element.hidden = this.#markAll.hidden = shown;
    this.#settingsButton.ariaPressed = String(shown);
  }

  /** @param {() => Promise<unknown>} work */
  async #attempt(work) {
    fill(this.#toast);
    try {
      await work();
      return true;
    } catch (error) {
      fill(this.#toast, h("span", {}, this.#phrases.text("failed", { reason: this.#phrases.explain(error) })));
      return false;
    }
  }
}
