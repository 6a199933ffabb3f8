import { h } from "../common/dom.js";
import { action, age, card, dialog, figure, live, moment, note, oneLine, pagedList, table } from "./parts.js";

/**
 * @import { DeadLetter, Overview, Queue } from "./api.js"
 * @import { Session } from "./parts.js"
 */

const PATH = "/admin/dead-letters";

/** @param {Session} session */
export function queues(session) {
  /** @param {string} queue */
  async function replayAll(queue) {
    if (!await dialog("Replay dead letters?", [h("p", {}, `Every dead letter of ${queue} goes back in its queue.`)], "Replay all")) return;
    await session.call("POST", `${PATH}/replay`, { queue });
    await session.refresh();
  }
  const list = live((/** @type {(Queue & {oldest: string | null})[]} */ all) => table(
    ["Queue", "#Waiting", "#Running", "#Retrying", "#Dead", "#Oldest", "Last error", "#"],
    all.map((queue) => [
      h("b", {}, queue.name), figure(queue.waiting), figure(queue.running), figure(queue.retrying, "warn"), figure(queue.dead, "bad"),
      queue.oldest, queue.lastError && oneLine(queue.lastError), queue.dead > 0 && action("Replay all", () => replayAll(queue.name)),
    ])));
  return {
    element: card("queues", "Job queues", null, list.element),
    /** @param {Overview} overview */
    update: (overview) => list.update(overview.queues.map((queue) => ({ ...queue, oldest: queue.oldestAt && age(queue.oldestAt, overview.time) }))),
  };
}

/** @param {Session} session */
export function deadLetters(session) {
  /** @param {string} id */
  async function show(id) {
    /** @type {DeadLetter} */
    const letter = await session.call("GET", `${PATH}/${id}`);
    const payload = new TextDecoder().decode(Uint8Array.from(atob(letter.payload ?? ""), (byte) => byte.charCodeAt(0)));
    const facts = { Queue: letter.queue, Origin: letter.origin, Key: letter.key, Queued: moment(letter.createdAt), Attempts: letter.attempts };
    await dialog(`Dead letter ${id}`, [
      h("dl", {}, Object.entries(facts).flatMap(([name, value]) => [h("dt", {}, name), h("dd", {}, value)])),
      h("h3", {}, "Reason"), h("pre", {}, letter.reason), h("h3", {}, "Payload"), h("pre", {}, payload),
    ]);
  }
  /** @param {string} id */
  async function replay(id) {
    await session.call("POST", `${PATH}/${id}/replay`);
    await session.refresh();
  }
  /** @param {string} id */
  async function drop(id) {
    if (!await dialog(`Drop dead letter ${id}?`, [h("p", {}, "It is deleted for good.")], "Drop")) return;
    await session.call("DELETE", `${PATH}/${id}`);
    await session.refresh();
  }
  const list = pagedList(session, PATH, (/** @type {DeadLetter[]} */ letters) => (letters.length === 0 ? note("There are none.") : table(
    ["Id", "Queue", "Queued", "#Attempts", "Reason", "#"],
    letters.map(({ id, queue, createdAt, attempts, reason }) => [
      id, h("b", {}, queue), moment(createdAt), attempts, oneLine(reason),
      [action("Show", () => show(id)), action("Replay", () => replay(id)), action("Drop", () => drop(id))],
    ]))));
  return { element: card("dead", "Dead letters", h("span", { class: "soft" }, "oldest first"), list.element), load: list.load };
}
