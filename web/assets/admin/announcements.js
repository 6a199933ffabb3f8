import { h, messageOf } from "../common/dom.js";
import { action, card, count, dialog, moment, note, oneLine, pagedList } from "./parts.js";

/**
 * @import { Announcement } from "./api.js"
 * @import { Session } from "./parts.js"
 */

const PATH = "/announcements";

// crypto.randomUUID is missing on plain HTTP.
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** @param {Session} session */
function composer(session) {
  const title = h("input", { id: "title", required: true });
  const body = h("textarea", { id: "body", rows: 2 });
  const url = h("input", { id: "url", placeholder: "/notices/7" });
  const users = h("input", { id: "users", required: true, placeholder: "111, 112" });
  const everyone = h("input", { id: "everyone", type: "checkbox", onchange: () => { users.disabled = everyone.checked; } });
  const send = h("button", { class: "primary" }, "Send");
  const problem = h("p", { class: "bad", role: "alert" });
  // The key lasts as long as the text, so sending again after a lost answer tells nobody twice.
  let key = randomKey();

  async function submit() {
    const userIds = [...new Set(users.value.split(/[\s,;，、]+/).filter(Boolean))];
    const audience = everyone.checked ? "every registered user" : `${count(userIds.length)} ${userIds.length === 1 ? "user" : "users"}`;
    if (!await dialog("Send this announcement?", [h("p", {}, `“${title.value}” goes to ${audience}.`)], "Send")) return;
    const message = { title: title.value, body: body.value, url: url.value.trim() };
    await session.call("POST", PATH, everyone.checked ? { ...message, all: true } : { ...message, userIds }, { "Idempotency-Key": key });
    form.reset();
    users.disabled = false;
    await session.refresh();
  }
  const form = h("form", {
    oninput: () => { key = randomKey(); },
    onsubmit: async (/** @type {Event} */ event) => {
      event.preventDefault();
      send.disabled = true;
      problem.textContent = await submit().then(() => "", messageOf);
      send.disabled = false;
    },
  },
  h("label", {}, "Title", title), h("label", {}, "Text (optional)", body),
  h("div", { class: "pair" }, h("label", {}, "Link (optional)", url), h("label", {}, "User ids", users)),
  problem, h("footer", {}, h("label", { class: "check" }, everyone, "Send to everyone"), send));
  return form;
}

/** @param {Session} session */
export function announcements(session) {
  /** @param {Announcement} announcement */
  async function withdraw({ id, title }) {
    if (!await dialog("Withdraw this announcement?", [h("p", {}, `“${title}” is removed from every inbox.`)], "Withdraw")) return;
    await session.call("DELETE", `${PATH}/${id}`);
    await session.refresh();
  }
  /** @param {Announcement} a */
  const row = (a) => h("li", {},
    h("b", {}, oneLine(a.title)),
    action("Withdraw", () => withdraw(a)),
    h("progress", { class: a.done && "done", max: a.done ? 1 : a.total, value: a.done ? 1 : a.stored, "aria-label": "Progress" }),
    h("p", {}, `${a.done ? "Sent to" : "Sending:"} ${count(a.stored)} of ${count(a.total)} · ${moment(a.createdAt)}`));
  const list = pagedList(session, PATH, (/** @type {Announcement[]} */ all) => (all.length === 0 ? note("There are none.") : h("ul", {}, all.map(row))));
  return {
    element: h("div", { class: "pair" },
      card("announcements", "Announcements", null, list.element), card("compose", "New announcement", null, composer(session))),
    load: list.load,
  };
}
