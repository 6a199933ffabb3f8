import { avatar } from "/assets/common/pictures.js";
import { h } from "/assets/common/dom.js";
import { attempt, commentText, pagedList, when } from "./parts.js";
import { api, me, posts } from "./session.js";
/** @import { Comment, User } from "./session.js" */

/**
 * @param {string} userId
 * @param {() => Promise<void>} redraw
 */
export async function profilePage(userId, redraw) {
  /** @type {User} */
  const user = await api.get(`/users/${userId}`);
  const toggleFollow = () => attempt(() => api.send(user.following ? "DELETE" : "PUT", `/users/${userId}/follow`).then(redraw));
  const counts = { Followers: user.followerCount, Following: user.followingCount, "Likes received": user.likesReceived };
  return [
    h("a", { class: "back", href: "#/" }, "← All posts"),
    h(
      "section",
      { class: "card profile" },
      avatar(user),
      h("div", {}, h("h2", {}, user.displayName), h("span", { class: "byline" }, `@${user.username} · sample character`)),
      userId !== me.id && h("button", { class: user.following ? "quiet" : "primary", name: "follow", onclick: toggleFollow }, user.following ? "Unfollow" : "Follow"),
      h("dl", {}, Object.entries(counts).map(([label, count]) => h("div", {}, h("dt", {}, label), h("dd", {}, count)))),
    ),
    h("section", { class: "card thread" }, h("h2", {}, "Comments"), await pagedList(`/users/${userId}/comments`, pastComment)),
  ];
}

/** @param {Comment} comment */
function pastComment({ id, postId, content, createdAt }) {
  const title = posts.find((post) => post.id === postId)?.title;
  return h("div", { class: "branch" }, h("div", { class: "byline" }, h("a", { href: `#/posts/${postId}/${id}` }, title), when(createdAt)), commentText(content));
}
