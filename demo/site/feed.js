import { h } from "/assets/common/dom.js";
import { icon } from "/assets/common/pictures.js";
import { byline } from "./parts.js";
import { action } from "./screen.js";
import { api, personWith, phrases, posts } from "./session.js";
import { words } from "./words.js";
/** @import { Post } from "/assets/common/types.js" */
/** @import { SamplePost } from "./session.js" */

/**
 * @param {SamplePost} post
 * @param {Post} state
 * @param {...Node} controls
 */
export function postCard(post, { liked, likeCount, commentCount }, ...controls) {
  const href = `#/posts/${post.id}`;
  const toggleLike = action(() => api.send(liked ? "DELETE" : "PUT", `/posts/${post.id}/like`));
  return h(
    "article",
    { class: "card post", id: `post-${post.id}`, "data-key": post.id },
    byline(personWith(post.authorId), h("span", { class: "tag" }, post.board), post.private && h("span", { class: "private tag" }, icon("lock"), words.private)),
    h("h2", {}, h("a", { href }, post.title)),
    h("p", {}, post.body),
    h(
      "div",
      { class: "actions" },
      h("button", { class: "quiet like", "aria-pressed": String(liked), "aria-label": phrases.text("comments.like", { count: likeCount }), onclick: toggleLike }, icon("like"), likeCount),
      h("a", { class: "quiet count", href, "aria-label": phrases.text("comments.count", { count: commentCount }) }, icon("comment"), commentCount),
      controls,
    ),
  );
}

/** The forum has the posts' text. One batch read adds all their counts. */
export async function feedPage() {
  /** @type {{items: Post[]}} */
  const { items } = await api.get("/posts", { ids: posts.map(({ id }) => id).join() });
  return posts.flatMap((post) => items.filter(({ id }) => id === post.id).map((state) => postCard(post, state)));
}
