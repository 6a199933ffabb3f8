import { h, webUrl } from "../common/dom.js";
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
 * @property {(postId: string) => void} unmutePost
 */

/**
 * An item's open menu.
 * @typedef {object} Menu
 * @property {Item} item As it was when the menu opened, so that a new actor cannot slide under a
 *   pointer that is about to mute another.
 * @property {boolean | null} postIsMuted Null until the server has said.
 */

/** @typedef {{phrases: Phrases, actions: RowActions, menu: Menu | null, toggleMenu: (item: Item) => void}} RowContext */

/**
 * One item in the list.
 * @param {Item} item
 * @param {RowContext} context
 */
export function row(item, context) {
  const { phrases, actions, toggleMenu } = context;
  const menu = context.menu?.item.id === item.id ? context.menu : null;
  const url = webUrl(item.url);
  const linkId = `item-${item.id}`;
  const [newest] = item.actors;
  return h(
    "li",
    { class: item.read ? "item" : "item unread", "data-key": item.id, "data-type": item.type },
    h(
      "a",
      {
        class: "link",
        id: linkId,
        href: url,
        role: url ? null : "button",
        tabindex: 0,
        onclick: (click) => actions.open(item, click),
        onauxclick: (click) => click.button === 1 && actions.open(item, click),
        onkeydown: url ? null : pressAsButton,
      },
      h("span", { class: newest ? "face" : "face alone" }, newest && avatar(newest), h("span", { class: "kind" }, typeIcon(item.type))),
      body(item, phrases),
    ),
    h(
      "button",
      { class: "icon more", "aria-label": phrases.text("actions"), "aria-describedby": linkId, "aria-expanded": String(Boolean(menu)), onclick: () => toggleMenu(item) },
      icon("more"),
    ),
    menu && tray(menu, context),
  );
}

/**
 * @param {Item} item
 * @param {Phrases} phrases
 */
function body(item, phrases) {
  const others = item.actorCount - item.actors.length;
  return h(
    "span",
    { class: "body" },
    !item.read && h("span", { class: "spoken" }, `${phrases.text("unread")}: `),
    h("span", { class: "text" }, item.text),
    item.excerpt ? h("span", { class: "excerpt", dir: "auto" }, item.excerpt) : null,
    h(
      "span",
      { class: "meta" },
      item.actorCount > 1 && h("span", { class: "avatars", "aria-hidden": "true" }, item.actors.map(avatar), others > 0 && h("span", { class: "others" }, `+${others}`)),
      h("time", { datetime: item.updatedAt, title: phrases.dateAndTime(item.updatedAt) }, phrases.timeAgo(item.updatedAt)),
    ),
  );
}

/**
 * The post's button is last, since it comes a moment after the others and must not push them aside.
 * @param {Menu} menu
 * @param {RowContext} context
 */
function tray({ item, postIsMuted }, { phrases, actions, toggleMenu }) {
  const { postId } = item;
  /** @type {(name: string, label: string, act: () => void) => HTMLElement} */
  const button = (name, label, act) => {
    const onclick = () => {
      toggleMenu(item);
      act();
    };
    return h("button", { class: "pill", name, onclick }, label);
  };
  return h(
    "div",
    { class: "tray" },
    !item.read && button("read", phrases.text("markRead"), () => actions.markRead(item)),
    button("dismiss", phrases.text("dismiss"), () => actions.dismiss(item)),
    item.actors.map((actor) => button("mute-user", phrases.text("muteUser", { name: phrases.nameOf(actor) }), () => actions.muteUser(actor))),
    postId && postIsMuted === false && button("mute-post", phrases.text("mutePost"), () => actions.mutePost(postId)),
    postId && postIsMuted && button("unmute-post", phrases.text("unmutePost"), () => actions.unmutePost(postId)),
  );
}

/**
 * An anchor with no address gets no keys from the browser.
 * @param {KeyboardEvent} event
 */
function pressAsButton(event) {
  if (event.key !== "Enter" && event.key !== " ") return;
  event.preventDefault();
  /** @type {HTMLElement} */ (event.currentTarget).click();
}
