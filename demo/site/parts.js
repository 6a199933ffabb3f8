import { h } from "/assets/common/dom.js";
import { avatar } from "/assets/common/pictures.js";
import { phrases, posts } from "./session.js";
import { words } from "./words.js";
/** @import { Child } from "/assets/common/dom.js" */
/** @import { Actor, Comment } from "/assets/common/types.js" */

/**
 * A user's picture and name, and whatever follows them on the line.
 * @param {Actor} user
 * @param {...Child} rest
 */
export function byline(user, ...rest) {
  return h("div", { class: "byline" }, avatar(user), h("a", { class: "user", href: `#/users/${user.id}` }, phrases.nameOf(user)), ...rest);
}

/**
 * A comment outside its thread, with a link to it.
 * @param {Comment} comment
 */
export function quotedComment({ id, postId, content, createdAt, state }) {
  const title = posts.find((post) => post.id === postId)?.title;
  return [
    h(
      "div",
      { class: "source byline" },
      h("a", { href: state === "visible" ? `#/posts/${postId}/${id}` : `#/posts/${postId}` }, title),
      h("time", { datetime: createdAt }, phrases.timeAgo(createdAt)),
      state !== "visible" && h("span", { class: "tag" }, phrases.text(`comments.${state}`)),
    ),
    h("p", { class: "content", dir: "auto" }, content),
  ];
}

/**
 * @template {{id: string}} Item
 * @param {Item[]} items
 * @param {(item: Item) => Child | Child[]} draw
 */
export function rows(items, draw) {
  if (items.length === 0) return h("p", { class: "empty" }, words.nothingYet);
  return h("ul", { class: "rows" }, items.map((item) => h("li", { "data-key": item.id }, draw(item))));
}
