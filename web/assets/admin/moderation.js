import { fill, h } from "../common/dom.js";
import { patch } from "../common/patch.js";
import { commentRow } from "./comment.js";
import { action, card, note } from "./parts.js";

/**
 * @import { ModeratedComment } from "./api.js"
 * @import { Session } from "./parts.js"
 * @typedef {{items: ModeratedComment[], nextCursor: string | null}} Page
 */

const LISTS = [
  { label: "Pending", filter: "state=pending", empty: "No comment awaits review." },
  { label: "Reported", filter: "reported=true", empty: "No comment has reports." },
  { label: "Hidden", filter: "state=hidden", empty: "No comment is hidden." },
  { label: "Visible", filter: "state=visible", empty: "No comment is visible." },
];

/**
 * The lists of comments for a moderator. Rows never move or change by themselves, so a click always acts
 * on the comment and the text that were read. A poll only fills an empty list, or points out a change.
 * @param {Session} session
 */
export function moderation(session) {
  let list = LISTS[0];
  /** @type {Map<string, ReturnType<typeof commentRow>>} */
  const rows = new Map();
  // Counts the moderator's requests for a page. An answer that was asked for before the latest is dropped.
  let latestRequest = 0;

  const comments = h("ul");
  const end = h("div", { tabindex: -1 }); // It takes the focus when "More" goes.
  const tabs = LISTS.map((choice) => action(choice.label, () => show(choice)));
  const refresh = action("Refresh", () => show(list));
  const element = card("moderation", "Moderation", [...tabs, refresh], comments, end);

  /**
   * @param {typeof list} from
   * @returns {Promise<Page>}
   */
  const read = (from, cursor = "") => session.call("GET", `/admin/comments?${from.filter}&limit=10&cursor=${encodeURIComponent(cursor)}`);

  /** @param {boolean} outdated */
  function markOutdated(outdated) {
    const label = outdated ? "Show changes" : "Refresh";
    if (refresh.textContent !== label) refresh.textContent = label;
    refresh.classList.toggle("primary", outdated);
  }

  /**
   * @param {string} authorId
   * @param {boolean} authorSuspended
   */
  function showSuspension(authorId, authorSuspended) {
    for (const row of rows.values()) {
      if (row.comment().author?.id === authorId) row.update({ authorSuspended });
    }
  }

  /** @param {Page} page */
  function append({ items, nextCursor }) {
    for (const comment of items) {
      const row = commentRow(session, comment, showSuspension);
      rows.set(comment.id, row);
      comments.append(row.element);
    }
    patch(end, rows.size === 0 && note(list.empty), nextCursor && h("footer", {}, action("More", () => showMore(nextCursor))));
  }

  /** @param {Page} page */
  function replace(page) {
    for (const [i, tab] of tabs.entries()) tab.setAttribute("aria-pressed", String(LISTS[i] === list));
    rows.clear();
    fill(comments);
    append(page);
    markOutdated(false);
  }

  /** @param {typeof list} choice */
  async function show(choice) {
    const request = ++latestRequest;
    const page = await read(choice);
    if (request !== latestRequest) return;
    list = choice;
    replace(page);
  }

  /** @param {string} cursor */
  async function showMore(cursor) {
    const request = ++latestRequest;
    const page = await read(list, cursor);
    if (request === latestRequest) append(page);
  }

  /** @param {ModeratedComment} comment */
  function isNews({ id, editedAt, reportCount }) {
    const shown = rows.get(id)?.comment();
    return !shown || shown.editedAt !== editedAt || shown.reportCount < reportCount;
  }

  async function poll() {
    const polled = list;
    const page = await read(polled);
    if (polled !== list) return;
    if (rows.size === 0) replace(page);
    else markOutdated(page.items.some(isNews));
  }
  return { element, poll };
}
