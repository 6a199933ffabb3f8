import { fill, h, webUrl } from "../common/dom.js";
import { avatar, icon, typeIcon } from "../common/pictures.js";
/** @import { Phrases } from "../common/phrases.js" */
/** @import { Actor, Item } from "../common/types.js" */

/**
 * @typedef {object} RowActions
 * @property {(item: Item, click: MouseEvent) => void} open
 * @property {(item: Item) => void} markRead
 * @property {(item: Item) => void} dismiss
 * @property {(actor: Actor) => void} muteUser
 * @property {(postId: string) => void} mutePost
 */

/** One item in the list. Its link and its button outlive updates, and so keep the focus. */
export class Row {
  #item;
  #phrases;
  #actions;
  #drawn = "";
  #time = h("time");
  #tray = h("div", { class: "tray", hidden: true });
  #toggle;

  /**
   * @param {Item} item
   * @param {Phrases} phrases
   * @param {RowActions} actions
   */
  constructor(item, phrases, actions) {
    this.#item = item;
    this.#phrases = phrases;
    this.#actions = actions;
    this.link = h("a", {
      class: "link",
      id: `item-${item.id}`,
      tabindex: 0,
      onclick: (click) => actions.open(this.#item, click),
      onauxclick: (click) => click.button === 1 && actions.open(this.#item, click),
      onkeydown: (key) => this.#pressAsButton(key),
    });
    this.#toggle = h(
      "button",
      { class: "icon more", "aria-label": phrases.text("actions"), "aria-describedby": this.link.id, "aria-expanded": "false", onclick: () => this.#showTray(Boolean(this.#tray.hidden)) },
      icon("more"),
    );
    this.element = h("li", { class: "item", "data-type": item.type }, this.link, this.#toggle, this.#tray);
  }

  /** @param {Item} item */
  update(item) {
    this.#item = item;
    this.#time.textContent = this.#phrases.timeAgo(item.updatedAt);
    const content = JSON.stringify(item);
    if (content === this.#drawn) return;
    this.#drawn = content;

    this.element.dataset.type = item.type;
    this.element.classList.toggle("unread", !item.read);
    this.#time.dateTime = item.updatedAt;
    this.#time.title = new Date(item.updatedAt).toLocaleString(this.#phrases.lang);
    const url = webUrl(item.url);
    if (url) this.link.href = url;
    else this.link.removeAttribute("href");
    this.link.role = url ? null : "button";

    const [newest] = item.actors;
    const others = item.actorCount - item.actors.length;
    fill(
      this.link,
      h("span", { class: newest ? "face" : "face alone" }, newest && avatar(newest), h("span", { class: "kind" }, typeIcon(item.type))),
      h(
        "span",
        { class: "body" },
        !item.read && h("span", { class: "spoken" }, `${this.#phrases.text("unread")}: `),
        h("span", { class: "text" }, item.text),
        item.excerpt ? h("span", { class: "excerpt", dir: "auto" }, item.excerpt) : null,
        h(
          "span",
          { class: "meta" },
          item.actorCount > 1 && h("span", { class: "avatars", "aria-hidden": "true" }, item.actors.map(avatar), others > 0 && h("span", { class: "others" }, `+${others}`)),
          this.#time,
        ),
      ),
    );
  }

  /**
   * The buttons are made when the tray opens and then left alone, so that a new
   * actor cannot slide under a pointer that is about to mute another.
   * @param {boolean} shown
   */
  #showTray(shown) {
    this.#tray.hidden = !shown;
    this.#toggle.ariaExpanded = String(shown);
    if (!shown) return;
    const [item, phrases, actions] = [this.#item, this.#phrases, this.#actions];
    const { postId } = item;
    /** @type {(name: string, label: string, act: () => void) => HTMLElement} */
    const button = (name, label, act) => {
      const onclick = () => {
        this.#toggle.focus();
        this.#showTray(false);
        act();
      };
      return h("button", { class: "pill", name, onclick }, label);
    };
    fill(
      this.#tray,
      !item.read && button("read", phrases.text("markRead"), () => actions.markRead(item)),
      button("dismiss", phrases.text("dismiss"), () => actions.dismiss(item)),
      postId && button("mute-post", phrases.text("mutePost"), () => actions.mutePost(postId)),
      item.actors.map((actor) => button("mute-user", phrases.text("muteUser", { name: phrases.nameOf(actor) }), () => actions.muteUser(actor))),
    );
    this.#tray.scrollIntoView({ block: "nearest" });
  }

  /**
   * An anchor with no address gets no keys from the browser.
   * @param {KeyboardEvent} event
   */
  #pressAsButton(event) {
    if (this.link.href || (event.key !== "Enter" && event.key !== " ")) return;
    event.preventDefault();
    this.link.click();
  }
}
