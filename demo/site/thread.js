import { avatar } from "/assets/common/pictures.js";
import { fill, h } from "/assets/common/dom.js";
import { postCard } from "./feed.js";
import { attempt, commentText, composer, likeButton, pagedList, quietButton, userLink, when } from "./parts.js";
import { api, me, posts } from "./session.js";
/** @import { Comment, Post } from "./session.js" */

/** @typedef {{target: Comment | null, redraw: () => Promise<void>}} Thread */

const LEVELS = { watch: "Watching", normal: "Replies and mentions", mute: "Muted" };

/**
 * @param {string} postId
 * @param {string | undefined} commentId The comment that a notification leads to.
 * @param {() => Promise<void>} redraw
 */
export async function threadPage(postId, commentId, redraw) {
  const post = posts.find(({ id }) => id === postId);
  if (!post) return [h("p", { class: "card" }, "There is no such post.")];
  /** @type {Post} */
  const state = await api.get(`/posts/${postId}`);
  /** @type {Comment | null} A link to a comment that has since gone opens the thread at its start. */
  const target = commentId ? await api.get(`/comments/${commentId}`).catch(() => null) : null;
  const thread = { target, redraw };
  const comments = await pagedList(`/posts/${postId}/comments`, (comment) => withReplies(comment, thread), target?.rootId ?? target?.id);

  /** @param {string} level */
  const subscribe = (level) => api.send("PUT", `/posts/${postId}/subscription`, { level });
  const subscription = h(
    "select",
    { "aria-label": "Notifications from this post", onchange: (event) => attempt(() => subscribe(event.target.value)) },
    Object.entries(LEVELS).map(([value, label]) => h("option", { value, selected: value === state.subscription }, label)),
  );
  return [
    h("a", { class: "back", href: "#/" }, "← All posts"),
    postCard(post, state, subscription),
    h("section", { class: "card thread", "aria-label": "Comments" }, comments, composer("Comment", "", (content) => send(postId, content))),
  ];
}

/**
 * @param {string} postId
 * @param {string} content
 * @param {string} [parentId]
 */
async function send(postId, content, parentId) {
  const { id } = await api.send("POST", `/posts/${postId}/comments`, { content, parentId });
  location.hash = `#/posts/${postId}/${id}`;
}

/**
 * @param {Comment} root
 * @param {Thread} thread
 */
async function withReplies(root, thread) {
  const { target } = thread;
  const first = root.replies ?? [];
  const replies = h("div", { class: "replies" }, first.map((reply) => commentView(reply, thread)));
  /** @param {string} [around] */
  const expand = async (around) => fill(replies, await pagedList(`/comments/${root.id}/replies`, (reply) => commentView(reply, thread), around));

  if (root.replyCount > first.length) {
    if (target?.parentId && target.rootId === root.id) await expand(target.id);
    else replies.append(quietButton(`Show all ${root.replyCount} replies`, () => expand()));
  }
  return h("div", { class: "branch" }, commentView(root, thread), replies);
}

/**
 * @param {Comment} comment
 * @param {Thread} thread
 */
function commentView(comment, { target, redraw }) {
  const { id, author, replyTo, postId, content } = comment;
  if (comment.deleted || !author) return h("p", { class: "deleted" }, "This comment was deleted.");

  const path = `/comments/${id}`;
  const editor = h("div");
  /** @type {(label: string, text: string, submit: (content: string) => Promise<unknown>) => void} */
  const write = (label, text, submit) => {
    fill(editor, composer(label, text, submit, () => fill(editor)));
    editor.querySelector("textarea")?.focus();
  };
  return h(
    "article",
    { class: id === target?.id ? "comment target" : "comment", id: `comment-${id}` },
    avatar(author),
    h(
      "div",
      {},
      h("div", { class: "byline" }, userLink(author), replyTo && ["to", userLink(replyTo)], when(comment.createdAt), comment.editedAt && h("span", {}, "· edited")),
      commentText(content),
      h(
        "div",
        { class: "actions" },
        likeButton(path, comment),
        quietButton("Reply", () => write("Reply", "", (text) => send(postId, text, id))),
        author.id === me.id && [
          quietButton("Edit", () => write("Save", content, (text) => api.send("PATCH", path, { content: text }).then(redraw))),
          quietButton("Delete", () => api.send("DELETE", path).then(redraw)),
        ],
      ),
      editor,
    ),
  );
}
