import { h } from "/assets/common/dom.js";
import { request } from "/assets/common/request.js";
import { byline, quotedComment, rows } from "./parts.js";
import { action, backLink } from "./screen.js";
import { me, phrases } from "./session.js";
import { words } from "./words.js";
/** @import { Actor, Comment, Page } from "/assets/common/types.js" */

/** @typedef {Comment & {reports: {user: Actor, reason: string}[]}} QueuedComment */

const QUEUE = `/demo/as/${me.id}/review`;

/** What awaits a moderator. It goes through the forum's backend, which has the service key. */
export async function reviewPage() {
  /** @type {Record<"pending" | "reported", Page<QueuedComment>>} */
  const queue = await request(QUEUE);
  /** @param {"pending" | "reported"} name */
  const list = (name) => h("section", { class: `${name} card` }, h("h2", {}, words[name]), rows(queue[name].items, queuedComment));
  return [backLink(), list("pending"), list("reported")];
}

/** @param {QueuedComment} comment */
function queuedComment(comment) {
  const { id, author, editedAt, reports } = comment;
  /** @param {"visible" | "hidden"} state */
  const decide = (state) => action(() => request(`${QUEUE}/${id}`, { method: "POST", body: { state, ifEditedAt: editedAt } }));
  return [
    author && byline(author),
    ...quotedComment(comment),
    ...reports.map(({ user, reason }) => h("p", { class: "reason" }, h("b", {}, phrases.nameOf(user)), ` ${reason}`)),
    h(
      "div",
      { class: "buttons" },
      h("button", { class: "primary", name: "approve", onclick: decide("visible") }, words.approve),
      h("button", { class: "secondary", name: "hide", onclick: decide("hidden") }, words.hide),
    ),
  ];
}
