import { h } from "../common/dom.js";
import { action, card, dialog, longText, moment, nameOf, note, pagedList, table } from "./parts.js";

/**
 * @import { DeadLetter } from "./api.js"
 * @import { Row, Session } from "./parts.js"
 */

const PATH = "/admin/dead-letters";

/**
 * Whom a channel's message was for, and what it says.
 * @param {DeadLetter} letter
 */
function messageIn({ recipient, digest, notification }) {
  if (!recipient) return null;
  const withoutText = digest ? "a digest of their unseen notifications." : "the notification is no longer in their inbox.";
  return h("p", { class: "message" },
    "To ", h("b", {}, nameOf(recipient)), recipient.username && ` (user ${recipient.id})`, ": ",
    notification ? h("bdi", {}, notification.text) : withoutText);
}

/** @param {string} base64 */
const decode = (base64) => new TextDecoder().decode(Uint8Array.from(atob(base64), (byte) => byte.charCodeAt(0)));

/** @param {Session} session */
export function deadLetters(session) {
  /** @param {DeadLetter} listed */
  async function show({ id }) {
    /** @type {DeadLetter} */
    const letter = await session.call("GET", `${PATH}/${id}`);
    const facts = { Queue: letter.queue, Origin: letter.origin, Key: letter.key, Queued: moment(letter.createdAt), Attempts: letter.attempts };
    await dialog(`Dead letter ${id}`, [
      messageIn(letter),
      h("dl", {}, Object.entries(facts).flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)])),
      h("h3", {}, "Reason"), h("pre", { tabindex: 0 }, letter.reason),
      h("h3", {}, "Payload"), h("pre", { tabindex: 0 }, decode(letter.payload ?? "")),
    ]);
  }

  /** @param {DeadLetter} letter */
  async function replay({ id, queue }) {
    await session.call("POST", `${PATH}/${id}/replay`);
    session.tell(`Dead letter ${id} is back in the queue ${queue}.`);
    await session.refresh();
  }

  /** @param {DeadLetter} letter */
  async function drop(letter) {
    if (!await dialog(`Drop dead letter ${letter.id}?`, [messageIn(letter), h("p", {}, "It is deleted for good.")], "Drop")) return;
    await session.call("DELETE", `${PATH}/${letter.id}`);
    session.tell(`Dead letter ${letter.id} was dropped.`);
    await session.refresh();
  }

  /**
   * @param {DeadLetter} letter
   * @returns {Row}
   */
  const row = (letter) => ({
    key: letter.id,
    cells: [
      letter.id, h("b", {}, letter.queue), moment(letter.createdAt), letter.attempts,
      [action("Show", () => show(letter)), action("Replay", () => replay(letter)), action("Drop", () => drop(letter))],
    ],
    detail: [messageIn(letter), longText(letter.reason)],
  });

  /** @param {DeadLetter[]} letters */
  const draw = (letters) => (letters.length === 0 ? note("There are none.") : table(["Id", "Queue", "Queued", "#Attempts", "#Actions"], letters.map(row)));
  const list = pagedList(session, PATH, draw);
  return { element: card("dead", "Dead letters", h("span", { class: "soft" }, "oldest first"), list.element), load: list.load };
}
