import { h } from "/assets/common/dom.js";
import { embed } from "/assets/common/patch.js";
import { RequestError } from "/assets/common/request.js";
import { postCard } from "./feed.js";
import { attempt, backLink, refresh } from "./screen.js";
import { api, posts, tokenUrl } from "./session.js";
import { words } from "./words.js";
/** @import { Post, SubscriptionLevel } from "/assets/common/types.js" */

/** @type {SubscriptionLevel[]} */
const LEVELS = ["watch", "normal", "mute"];

const comments = document.createElement("tidings-comments");
comments.setAttribute("token-url", tokenUrl);
comments.setAttribute("user-url", "#/users/{userId}");
comments.addEventListener("tidings-post", refresh); // The post's card shows the number of comments too.

/**
 * @param {string} postId
 * @param {string} [commentId] The comment that a link leads to.
 */
export function postPage(postId, commentId = "") {
  comments.setAttribute("post", postId);
  comments.setAttribute("comment-url", `#/posts/${postId}/{commentId}`);
  comments.setAttribute("comment", commentId);

  return async () => {
    const post = posts.find(({ id }) => id === postId);
    if (!post) throw new RequestError("notFound");
    /** @type {Post} */
    const state = await api.get(`/posts/${postId}`);
    return [backLink(), postCard(post, state, subscriptionMenu(state)), embed(comments)];
  };
}

/** @param {Post} post */
function subscriptionMenu({ id, subscription }) {
  /** @param {{currentTarget: HTMLSelectElement}} change */
  const onchange = async ({ currentTarget: select }) => {
    await attempt(() => api.send("PUT", `/posts/${id}/subscription`, { level: select.value }));
    select.form?.reset(); // It now shows the level that the server has, whether or not the change was made.
  };
  const options = LEVELS.map((level) => h("option", { value: level, selected: level === subscription }, words[level]));
  return h("form", {}, h("select", { "aria-label": words.subscription, onchange }, options));
}
