import { oneAtATime } from "../common/clicks.js";
import { h } from "../common/dom.js";
import { icon } from "../common/pictures.js";
import { RequestError } from "../common/request.js";
import { commentArticle } from "./comment.js";
/** @import { Comment, Post } from "../common/types.js" */
/** @import { CommentList, Order } from "./list.js" */
/** @import { ThreadView } from "./view.js" */

/** @type {Order[]} */
export const ORDERS = ["oldest", "newest", "top"];

// How many replies come with their comment. A list that has more holds new ones too.
const FIRST_REPLIES = 3;

/**
 * All that the element shows.
 * @param {ThreadView} view
 */
export function layout(view) {
  const { phrases, thread } = view;
  const { post, topLevel } = thread;
  if (!post) return [thread.failure ? loadFailure(view) : h("p", { class: "notice" }, phrases.text("loading"))];

  // The form is at the end where new comments appear.
  const formIsLast = topLevel.order === "oldest";
  const { comments } = topLevel;
  return [
    heading(post, view),
    Boolean(thread.failure) && loadFailure(view),
    view.problemAt("thread"),
    ...view.strayForms(),
    !formIsLast && newComment(post, view),
    topLevel.prevCursor && pageButton(topLevel, "prevCursor", "comments", view),
    comments.length === 0 && h("p", { class: "none notice" }, phrases.text("comments.none")),
    h("ul", { class: "top-level" }, comments.map((comment) => withReplies(comment, view))),
    topLevel.nextCursor && pageButton(topLevel, "nextCursor", "comments", view),
    formIsLast && newComment(post, view),
  ];
}

/**
 * @param {Post} post
 * @param {ThreadView} view
 */
function heading({ commentCount }, view) {
  const { phrases, thread } = view;
  /** @param {{currentTarget: HTMLSelectElement}} change */
  const onchange = async ({ currentTarget: select }) => {
    const sorted = await view.attempt("thread", () => thread.sort(/** @type {Order} */ (select.value)));
    if (!sorted) select.value = thread.topLevel.order;
  };
  const options = ORDERS.map((order) => h("option", { value: order, selected: order === thread.topLevel.order }, phrases.text(`comments.${order}`)));
  return h(
    "div",
    { class: "heading" },
    h("h2", {}, commentCount > 0 ? phrases.text("comments.count", { count: commentCount }) : phrases.text("comments.title")),
    h("select", { name: "order", "aria-label": phrases.text("comments.sortBy"), onchange }, options),
  );
}

/** @param {ThreadView} view */
function loadFailure({ phrases, thread }) {
  const { failure } = thread;
  const kind = failure instanceof RequestError ? failure.kind : null;
  if (kind === "signedOut" && !thread.userId) return signIn(phrases.text("comments.signInToRead"));
  if (kind === "notFound") return h("p", { class: "missing notice" }, phrases.explain(failure));
  return h(
    "p",
    { class: "failure notice", role: "alert" },
    `${phrases.text("comments.loadFailed")} ${phrases.explain(failure)}`,
    h("button", { class: "plain", name: "retry", onclick: oneAtATime(() => thread.refresh()) }, phrases.text("retry")),
  );
}

/** @param {string} text Shown unless the page has put its own link in the slot. */
function signIn(text) {
  return h("p", { class: "sign-in notice" }, h("slot", { name: "sign-in" }, text));
}

/**
 * @param {Post} post
 * @param {ThreadView} view
 */
function newComment({ locked }, view) {
  const { phrases, thread, drafts } = view;
  if (!thread.userId && !locked) return signIn(phrases.text("comments.signInToComment"));
  // What was typed before the post was locked stays, so that it can be copied.
  const showsForm = !locked || Boolean(drafts.find("comment", null)?.text);
  return h(
    "div",
    { class: "new-comment" },
    locked && h("p", { class: "locked notice" }, icon("lock"), phrases.text("comments.locked")),
    showsForm && view.formFor("comment", null),
  );
}

/**
 * @param {Comment} comment
 * @param {ThreadView} view
 */
function withReplies(comment, view) {
  const { id, replyCount } = comment;
  const list = view.thread.repliesTo(id);
  const replies = list.comments;
  const hasMoreVisible = replyCount > replies.filter(({ state }) => state === "visible").length;
  const hasMore = list.isOpen ? list.nextCursor : hasMoreVisible || (comment.moreReplies && replies.length <= FIRST_REPLIES);
  const label = !list.isOpen && hasMoreVisible ? view.phrases.text("comments.showAllReplies", { count: replyCount }) : undefined;
  return h(
    "li",
    { "data-key": id },
    commentArticle(comment, view),
    h(
      "div",
      { class: "replies" },
      list.prevCursor && pageButton(list, "prevCursor", id, view),
      replies.length > 0 && h("ul", {}, replies.map((reply) => h("li", { "data-key": reply.id }, commentArticle(reply, view)))),
      hasMore && pageButton(list, "nextCursor", id, view, label),
    ),
  );
}

/**
 * @param {CommentList} list
 * @param {"prevCursor" | "nextCursor"} side
 * @param {string} listName
 * @param {ThreadView} view
 * @param {string} [label]
 */
function pageButton(list, side, listName, view, label) {
  const name = side === "prevCursor" ? "earlier" : "more";
  const place = `${name} ${listName}`;
  const text = label ?? view.phrases.text(side === "prevCursor" ? "comments.showEarlier" : "showMore");
  const onclick = oneAtATime(() => view.showMore(list, side, place));
  return h("div", { class: `${name} paging` }, h("button", { class: "plain", name, onclick }, text), view.problemAt(place));
}
