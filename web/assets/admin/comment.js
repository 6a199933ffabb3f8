import { fill, h, webUrl } from "../common/dom.js";
import { RequestError } from "../common/request.js";
import { action, count, dialog, moment, nameOf } from "./parts.js";

/**
 * @import { CommentState, ModeratedComment } from "./api.js"
 * @import { Session } from "./parts.js"
 */

const STATES = {
  visible: { label: "Visible", tone: "good" },
  pending: { label: "Pending", tone: "warn" },
  hidden: { label: "Hidden", tone: "bad" },
  deleted: { label: "Deleted", tone: "soft" },
};

/** @param {ModeratedComment} comment */
function postOf({ postTitle, url }) {
  const title = h("bdi", {}, postTitle);
  const href = webUrl(url);
  return href ? h("a", { href, target: "_blank", rel: "noreferrer" }, title) : title;
}

/** @param {ModeratedComment} comment */
function reportsOf({ reports, reportCount }) {
  const more = reportCount - reports.length;
  return [
    ...reports.map(({ user, reason }) => h("li", {}, "Reported by ", nameOf(user), ": ", h("bdi", {}, reason))),
    more > 0 && h("li", {}, `and ${count(more)} more`),
  ];
}

/**
 * One comment, and what a moderator can do with it. After an action the row stays where it is and shows
 * the result, so a mistake can be undone on the spot.
 * @param {Session} session
 * @param {ModeratedComment} first The comment as the list gave it.
 * @param {(authorId: string, suspended: boolean) => void} onSuspension
 */
export function commentRow(session, first, onSuspension) {
  let comment = first;
  const path = `/comments/${comment.id}`;
  const header = h("header");
  const text = h("blockquote", { dir: "auto", tabindex: 0 });
  const reports = h("ul", { class: "reports" }, reportsOf(comment));
  const buttons = h("footer");
  const element = h("li", { class: "comment", "data-key": comment.id, tabindex: -1 }, header, text, comment.reportCount > 0 && reports, buttons);

  /**
   * A button that hands the focus to its row, since the action replaces the button. A repeated key then
   * does nothing.
   * @param {string} label
   * @param {() => Promise<void>} act
   */
  const button = (label, act) => action(label, () => {
    element.focus({ preventScroll: true });
    return act();
  });

  /** @param {CommentState} state */
  async function setState(state) {
    // Nobody may publish a text that they have not read. Hiding is safe whatever the text is by now.
    const change = state === "visible" ? { state, ifEditedAt: comment.editedAt } : { state };
    try {
      update(await session.call("PATCH", path, change));
    } catch (error) {
      if (!(error instanceof RequestError && error.code === "comment_changed")) throw error;
      update(await session.call("GET", path));
      await dialog("The comment has been edited", [h("p", {}, "Nothing was changed. Read the new text, and decide again.")]);
    }
  }

  async function remove() {
    const warning = h("p", {}, "The comment by ", nameOf(comment.author), " is deleted for good. A hidden comment can be restored.");
    if (!await dialog("Delete this comment?", [warning], "Delete")) return;
    await session.call("DELETE", path);
    update({ deleted: true });
  }

  async function clearReports() {
    await session.call("DELETE", `${path}/reports`);
    reports.classList.add("cleared");
    update({ reportCount: 0 });
  }

  /**
   * @param {string} authorId
   * @param {boolean} suspended
   */
  async function setSuspended(authorId, suspended) {
    await session.call("PUT", `/users/${authorId}`, { suspended });
    onSuspension(authorId, suspended);
  }

  function commentButtons() {
    const { state, reportCount } = comment;
    return [
      state === "pending" && button("Approve", () => setState("visible")),
      state === "hidden" ? button("Restore", () => setState("visible")) : button("Hide", () => setState("hidden")),
      button("Delete", remove),
      reportCount > 0 && button("Clear reports", clearReports),
    ];
  }

  function authorButton() {
    const { author, authorSuspended } = comment;
    if (!author) return null;
    return button(authorSuspended ? "Unsuspend author" : "Suspend author", () => setSuspended(author.id, !authorSuspended));
  }

  /** @param {Partial<ModeratedComment>} changes */
  function update(changes) {
    comment = { ...comment, ...changes };
    const state = comment.deleted ? "deleted" : comment.state;
    element.dataset.state = state;
    fill(header,
      h("p", {}, h("b", {}, nameOf(comment.author)), comment.authorSuspended && h("span", { class: "bad" }, " suspended")),
      h("span", { class: STATES[state].tone }, STATES[state].label),
      h("p", {}, `${moment(comment.createdAt)}${comment.editedAt ? ", edited" : ""} · `, postOf(comment)));
    if (text.textContent !== comment.content) text.textContent = comment.content;
    fill(buttons, !comment.deleted && commentButtons(), authorButton());
  }
  update({});
  return { element, update, comment: () => comment };
}
