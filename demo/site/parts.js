import { fetchPhrases, Phrases } from "/assets/common/phrases.js";
import { icon } from "/assets/common/pictures.js";
import { fill, h, messageOf } from "/assets/common/dom.js";
import { api, people } from "./session.js";
/** @import { Actor, Page } from "/assets/common/types.js" */

const english = (await fetchPhrases(api, "en")) ?? new Phrases();
const mention = new RegExp(`([@＠](?:${people.map(({ username }) => username).join("|")})(?![a-z0-9_]))`, "i");

/**
 * Runs what the visitor asked for, and shows why if it fails.
 * @param {() => Promise<unknown>} work
 */
export async function attempt(work) {
  const notice = /** @type {HTMLElement} */ (document.getElementById("error"));
  fill(notice);
  try {
    await work();
  } catch (error) {
    fill(notice, messageOf(error));
  }
}

/**
 * @param {string} label
 * @param {() => Promise<unknown> | void} act
 */
export function quietButton(label, act) {
  return h("button", { class: "quiet", type: "button", name: label.toLowerCase(), onclick: () => attempt(async () => act()) }, label);
}

/** @param {Actor} user */
export function userLink(user) {
  return h("a", { class: "user", href: `#/users/${user.id}` }, english.nameOf(user));
}

/** @param {string} time */
export function when(time) {
  return h("time", { datetime: time }, english.timeAgo(time));
}

/**
 * Tidings returns a comment as typed. This forum shows it as plain text, with mentions marked.
 * @param {string} content
 */
export function commentText(content) {
  return h("p", { class: "content" }, content.split(mention).map((part, index) => (index % 2 ? h("mark", {}, part) : part)));
}

/**
 * @param {string} path The post or comment.
 * @param {{liked: boolean, likeCount: number}} state
 */
export function likeButton(path, state) {
  const button = h("button", { class: "quiet like" });
  const draw = () => {
    button.ariaPressed = String(state.liked);
    button.ariaLabel = `Like (${state.likeCount})`;
    fill(button, icon("like"), state.likeCount);
  };
  button.onclick = () =>
    attempt(async () => {
      state = await api.send(state.liked ? "DELETE" : "PUT", `${path}/like`);
      draw();
    });
  draw();
  return button;
}

/**
 * @param {string} label
 * @param {string} text
 * @param {(content: string) => Promise<unknown>} submit
 * @param {() => void} [cancel]
 */
export function composer(label, text, submit, cancel) {
  const field = h("textarea", { name: "content", required: true, rows: 2, "aria-label": label, placeholder: "Write something. Try @owl or @熊猫" }, text);
  const send = h("button", { class: "primary" }, label);
  /** @param {SubmitEvent} event */
  const onsubmit = async (event) => {
    event.preventDefault();
    send.disabled = true;
    await attempt(() => submit(field.value));
    send.disabled = false;
  };
  return h("form", { onsubmit }, field, h("div", { class: "actions" }, cancel && quietButton("Cancel", cancel), send));
}

/**
 * Reads one page of a list, with buttons for the pages before and after it.
 * @template T
 * @param {string} path
 * @param {(item: T) => Node | Promise<Node>} draw
 * @param {string} [around] A comment whose page to start at.
 */
export async function pagedList(path, draw, around) {
  /**
   * @param {"prevCursor" | "nextCursor"} side
   * @param {Page<T>} page
   * @returns {Node[]}
   */
  const buttonFor = (side, page) => {
    if (!page[side]) return [];
    const button = quietButton(side === "prevCursor" ? "Show earlier" : "Show more", async () => {
      /** @type {Page<T>} */
      const next = await api.get(path, { cursor: page[side] });
      const [items, further] = [await Promise.all(next.items.map(draw)), buttonFor(side, next)];
      button.replaceWith(...(side === "prevCursor" ? [...further, ...items] : [...items, ...further]));
    });
    return [button];
  };
  /** @type {Page<T>} */
  const first = await api.get(path, { around });
  return h("div", { class: "paged" }, buttonFor("prevCursor", first), await Promise.all(first.items.map(draw)), buttonFor("nextCursor", first));
}
