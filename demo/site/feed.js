import { avatar, icon } from "/assets/common/pictures.js";
import { h } from "/assets/common/dom.js";
import { likeButton, userLink } from "./parts.js";
import { api, personWith, posts } from "./session.js";
/** @import { Post, SamplePost } from "./session.js" */

/**
 * @param {SamplePost} post
 * @param {Post} state
 * @param {...Node} actions
 */
export function postCard(post, state, ...actions) {
  const author = personWith(post.id);
  const href = `#/posts/${post.id}`;
  return h(
    "article",
    { class: "card post", id: `post-${post.id}` },
    h("div", { class: "byline" }, avatar(author), userLink(author), h("span", { class: "tag" }, post.board)),
    h("h2", {}, h("a", { href }, post.title)),
    h("p", {}, post.body),
    h(
      "div",
      { class: "actions" },
      likeButton(`/posts/${post.id}`, state),
      h("a", { class: "quiet", href, "aria-label": `Comments (${state.commentCount})` }, icon("comment"), state.commentCount),
      actions,
    ),
  );
}

/** The forum has the posts' text. One batch read adds all their counts. */
export async function feedPage() {
  /** @type {{items: Post[]}} */
  const { items } = await api.get("/posts", { ids: posts.map(({ id }) => id).join() });
  return posts.flatMap((post) => items.filter(({ id }) => id === post.id).map((state) => postCard(post, state)));
}
