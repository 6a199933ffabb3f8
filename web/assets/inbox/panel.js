import { fill, h } from "../common/dom.js";
import { Filters } from "./filters.js";
import { List } from "./list.js";
import { icon } from "../common/pictures.js";
import { settingsForm } from "./settings.js";
/** @import { Inbox } from "./inbox.js" */
/** @import { Phrases } from "../common/phrases.js" */
/** @import { Actor, Item } from "../common/types.js" */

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
  #settings = h("div", { class: "scroll settings", hidden: true });
  #filters;

  /**
   * @param {Inbox} inbox
   * @param {Phrases} phrases
   * @param {(item: Item) => boolean} announceOpen Tells the page of a click. False means that the page will navigate.
   */
  constructor(inbox, phrases, announceOpen) {
    this.#inbox = inbox;
    this.#phrases = phrases;
    this.#announceOpen = announceOpen;
    this.#list = new List(inbox, phrases, {
      open: (item, click) => this.#open(item, click),
      markRead: (item) => this.#attempt(() => inbox.markRead(item)),
      dismiss: (item) => this.#attempt(() => inbox.change("DELETE", `/notifications/${item.id}`)),
      muteUser: (actor) => this.#attempt(() => this.#muteUser(actor)),
      mutePost: (postId) => this.#attempt(() => this.#mutePost(postId)),
    });
    this.#filters = new Filters(inbox, phrases);
    this.#markAll = h("button", { class: "plain", name: "read-all", onclick: () => this.#attempt(() => inbox.markAllRead()) }, phrases.text("markAllRead"));
    this.#settingsButton = h(
      "button",
      { class: "icon", name: "settings", "aria-label": phrases.text("settings"), title: phrases.text("settings"), onclick: () => this.#showSettings(Boolean(this.#settings.hidden)) },
      icon("settings"),
    );

    this.element = h(
      "div",
      { class: "panel", part: "panel", id: "panel", popover: "auto", role: "dialog", "aria-labelledby": "title", tabindex: -1, autofocus: true },
      h(
        "header",
        {},
        h("h2", { id: "title" }, phrases.text("notifications")),
        this.#markAll,
        this.#settingsButton,
        h("button", { class: "icon", "aria-label": phrases.text("close"), title: phrases.text("close"), popovertarget: "panel" }, icon("close")),
      ),
      this.#filters.element,
      this.#offline,
      this.#list.element,
      this.#settings,
      this.#toast,
    );
    this.element.addEventListener("beforetoggle", ({ newState }) => {
      fill(this.#toast);
      this.#showSettings(false);
      inbox.setOpen(newState === "open");
      this.draw();
    });
    this.element.addEventListener("keydown", (event) => {
      if (event.key !== "ArrowDown" || this.#list.element.hidden) return;
      event.preventDefault();
      this.#list.focusRow(0);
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
    if (item.url || click.defaultPrevented) this.element.hidePopover();
  }

  /** @param {Actor} actor */
  async #muteUser(actor) {
    const path = `/users/${actor.id}/mute`;
    await this.#inbox.change("PUT", path);
    this.#offerUndo(this.#phrases.text("userMuted", { name: this.#phrases.nameOf(actor) }), () => this.#inbox.change("DELETE", path));
  }

  /** @param {string} postId */
  async #mutePost(postId) {
    const { subscription } = await this.#inbox.client.get(`/posts/${postId}`);
    /** @param {string} level */
    const subscribe = (level) => this.#inbox.change("PUT", `/posts/${postId}/subscription`, { level });
    await subscribe("mute");
    this.#offerUndo(this.#phrases.text("postMuted"), () => subscribe(subscription));
  }

  /**
   * @param {string} done
   * @param {() => Promise<unknown>} undo
   */
  #offerUndo(done, undo) {
    const onclick = () => {
      this.element.focus();
      this.#attempt(undo);
    };
    fill(this.#toast, h("span", {}, done), h("button", { class: "plain", name: "undo", onclick }, this.#phrases.text("undo")));
  }

  /** @param {boolean} shown */
  #showSettings(shown) {
    this.#settings.hidden = !shown;
    this.#list.element.hidden = this.#filters.element.hidden = this.#markAll.hidden = shown;
    this.#settingsButton.ariaPressed = String(shown);
    if (!shown) return;
    fill(this.#settings);
    this.#attempt(async () => fill(this.#settings, await settingsForm(this.#inbox, this.#phrases, (work) => this.#attempt(work))));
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
