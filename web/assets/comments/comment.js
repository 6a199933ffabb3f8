import { oneAtATime } from "../common/clicks.js";
import { h } from "../common/dom.js";
import { avatar, icon } from "../common/pictures.js";
/** @import { Actor, Comment } from "../common/types.js" */
/** @import { ThreadView } from "./view.js" */

/**
 * One comment, with its buttons and the forms that are open on it.
 * @param {Comment} comment
 * @param {ThreadView} view
 */
export function commentArticle(comment, view) {
  const { id, author } = comment;
  const { phrases } = view;
  const attributes = { class: id === view.targetId ? "comment target" : "comment", part: "comment", id: `comment-${id}`, tabindex: -1 };
  if (!author) {
    const text = phrases.text(comment.state === "hidden" ? "comments.unavailable" : "comments.deleted");
    return h("article", attributes, h("p", { class: "placeholder" }, text));
  }
  const editor = view.formFor("edit", id);
  return h(
    "article",
    attributes,
    avatar(author),
    h(
      "div",
      { class: "body" },
      byline(comment, author, view),
      editor ?? h("p", { class: "content", dir: "auto" }, withMentions(comment, view)),
      h("div", { class: "actions" }, likeButton(comment, view), view.thread.userId && actions(comment, view)),
      view.deletingId === id && deleteConfirmation(comment, view),
      view.problemAt(id),
      view.formFor("reply", id),
      view.formFor("report", id),
    ),
  );
}

/**
 * @param {Comment} comment
 * @param {Actor} author
 * @param {ThreadView} view
 */
function byline({ id, replyTo, parentId, rootId, createdAt, editedAt, pinned, state }, author, view) {
  const { phrases } = view;
  return h(
    "div",
    { class: "byline" },
    personLink("author", author, phrases.nameOf(author), view),
    replyTo && parentId !== rootId && h("span", { class: "reply-to" }, phrases.text("comments.inReplyTo", { name: phrases.nameOf(replyTo) })),
    h("a", { class: "permalink", href: view.links.comment(id), title: phrases.dateAndTime(createdAt) }, h("time", { datetime: createdAt }, phrases.timeAgo(createdAt))),
    editedAt && h("span", { class: "edited", title: phrases.dateAndTime(editedAt) }, phrases.text("comments.edited")),
    pinned && h("span", { class: "pinned mark" }, icon("pin"), phrases.text("comments.pinned")),
    state !== "visible" && h("span", { class: "held mark" }, phrases.text(`comments.${state}`)),
  );
}

/**
 * @param {string} className
 * @param {Actor} person
 * @param {string} text
 * @param {ThreadView} view
 */
function personLink(className, person, text, view) {
  const href = view.links.user(person.id);
  return h(href ? "a" : "span", { class: className, href }, text);
}

/**
 * The comment's text, with only those names marked that the server took for mentions.
 * @param {Comment} comment
 * @param {ThreadView} view
 */
function withMentions({ content, mentions }, view) {
  const people = new Map(mentions.flatMap((person) => (person.name ? [[person.name, person]] : [])));
  if (people.size === 0) return content;
  const names = [...people.keys()].sort((a, b) => b.length - a.length).map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  // A Chinese name needs no space after it, but "@bob" is not in "@bobby".
  const pattern = new RegExp(`([@＠](?:${names.join("|")})(?!(?<=\\w)\\w))`, "iu");
  return content.split(pattern).map((part, index) => {
    const person = index % 2 === 1 && people.get(part.slice(1).toLowerCase());
    return person ? personLink("mention", person, part, view) : part;
  });
}

/**
 * @param {Comment} comment
 * @param {ThreadView} view
 */
function likeButton(comment, view) {
  const { phrases, thread } = view;
  if (comment.state !== "visible") return null;
  const label = phrases.text("comments.like", { count: comment.likeCount });
  const content = [icon("like"), comment.likeCount];
  if (!thread.userId) return h("span", { class: "quiet like", role: "img", "aria-label": label }, content);
  const onclick = oneAtATime(() => view.attempt(comment.id, () => thread.toggleLike(comment)));
  return h("button", { class: "quiet like", name: "like", "aria-label": label, "aria-pressed": String(comment.liked), onclick }, content);
}

/**
 * @param {Comment} comment
 * @param {ThreadView} view
 */
function actions(comment, view) {
  const { phrases, thread } = view;
  const isOwn = comment.author?.id === thread.userId;
  const isPublic = comment.state === "visible";
  const isLocked = thread.post?.locked;
  const isReported = view.reportedIds.has(comment.id);
  /** @param {"reply" | "edit" | "report"} kind */
  const formButton = (kind) => h("button", { class: "quiet", name: kind, onclick: () => view.openForm(kind, comment) }, phrases.text(`comments.${kind}`));
  return [
    isPublic && !isLocked && formButton("reply"),
    isOwn && !isLocked && formButton("edit"),
    isOwn && h("button", { class: "quiet", name: "delete", onclick: () => view.askToDelete(comment) }, phrases.text("comments.delete")),
    !isOwn && !isReported && formButton("report"),
    isReported && h("button", { class: "quiet", name: "report", "aria-disabled": "true" }, phrases.text("comments.reported")),
  ];
}

/**
 * @param {Comment} comment
 * @param {ThreadView} view
 */
function deleteConfirmation(comment, view) {
  const { phrases, thread } = view;
  const onclick = oneAtATime(() => view.attempt(comment.id, () => thread.delete(comment)));
  return h(
    "div",
    { class: "confirmation", role: "group", "aria-labelledby": "question", onkeydown: ({ key }) => key === "Escape" && view.keep(comment) },
    h("p", { id: "question" }, phrases.text("comments.confirmDelete")),
    h("button", { class: "quiet", name: "keep", onclick: () => view.keep(comment) }, phrases.text("comments.cancel")),
    h("button", { class: "primary danger", name: "confirm", onclick }, phrases.text("comments.delete")),
  );
}
