import { h } from "../common/dom.js";
import { composer } from "./compose.js";
import { action, card, count, countOf, dialog, longText, moment, note, pagedList } from "./parts.js";

/**
 * @import { Announcement } from "./api.js"
 * @import { Session } from "./parts.js"
 */

/** @param {Announcement} announcement */
function audienceOf({ audience, total }) {
  if (audience === "all") return "To everyone";
  return `To ${countOf(total, audience === "listed" ? "listed id" : "user")}`;
}

/** @param {Announcement} announcement */
function progressOf({ done, failed, stored, total, unregistered }) {
  const share = `${count(stored)} of ${count(total)}`;
  if (failed) return h("span", { class: "bad" }, `Failed at ${share}. To go on, replay its dead letter in the queue fanout.`);
  if (unregistered === 0) return `${done ? "Sent to" : "Sending:"} ${share}`;
  const state = done ? "Finished" : `Sending: ${share}`;
  return h("span", { class: "warn" }, `${state}, but ${countOf(unregistered, "id")} matched no registered user`);
}

/**
 * A path is relative to the forum, whose address the console does not know, so only a full URL is a link.
 * @param {string} url
 */
const linkTo = (url) => h("p", { class: "link" }, /^https?:/i.test(url) ? h("a", { href: url, target: "_blank", rel: "noreferrer" }, url) : url);

/** @param {Session} session */
export function announcements(session) {
  /** @param {Announcement} announcement */
  async function withdraw({ id, title }) {
    if (!await dialog("Withdraw this announcement?", [h("p", {}, `“${title}” is removed from every inbox.`)], "Withdraw")) return;
    await session.call("DELETE", `/announcements/${id}`);
    session.tell("The announcement was withdrawn.");
    await session.refresh();
  }
  /** @param {Announcement} a */
  const row = (a) => h("li", { "data-key": a.id },
    h("b", { dir: "auto" }, a.title),
    action("Withdraw", () => withdraw(a)),
    a.body && longText(a.body),
    a.url && linkTo(a.url),
    h("p", { class: "audience" }, `${audienceOf(a)} · ${moment(a.createdAt)}`),
    h("progress", { "data-done": a.done, "data-failed": a.failed, max: a.done ? 1 : a.total, value: a.done ? 1 : a.stored, "aria-label": "Progress" }),
    h("p", { class: "progress" }, progressOf(a)));
  /** @param {Announcement[]} all */
  const draw = (all) => (all.length === 0 ? note("There are none.") : h("ul", {}, all.map(row)));
  const list = pagedList(session, "/announcements", draw);
  return {
    element: h("div", { class: "pair" },
      card("announcements", "Announcements", null, list.element), card("compose", "New announcement", null, composer(session))),
    load: list.load,
  };
}
