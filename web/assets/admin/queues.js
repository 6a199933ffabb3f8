import { h } from "../common/dom.js";
import { patch } from "../common/patch.js";
import { action, age, card, countOf, dialog, figure, longText, moment, note, table } from "./parts.js";

/**
 * @import { Overview, Queue } from "./api.js"
 * @import { Row, Session } from "./parts.js"
 */

const DELAYED_AFTER_MS = 5 * 60_000;
const HEADINGS = ["Health", "#Waiting", "#Running", "#Retrying", "#Dead", "#Oldest", "#Actions"];

/**
 * @param {Queue} queue
 * @param {string} now
 */
function healthOf({ retrying, dead, oldestAt, lastErrorAt }, now) {
  const oldest = oldestAt ? Date.parse(oldestAt) : Infinity;
  // A job that failed counts as running during its next attempt, which lasts long if the receiver hangs.
  const failing = retrying > 0 || (lastErrorAt !== null && oldest <= Date.parse(lastErrorAt));
  if (failing) return h("span", { class: "bad" }, "Failing");
  if (dead > 0) return h("span", { class: "warn" }, "Has dead letters");
  if (Date.parse(now) - oldest > DELAYED_AFTER_MS) return h("span", { class: "warn" }, "Delayed");
  return h("span", { class: "good" }, "Healthy");
}

/** @param {Queue} queue */
function lastErrorOf({ lastError, lastErrorAt }) {
  if (!lastError) return null;
  return [h("p", { class: "soft" }, "Last error", lastErrorAt && [", ", h("time", { datetime: lastErrorAt }, moment(lastErrorAt))]), longText(lastError)];
}

/**
 * One row for each channel, and one for each other queue of jobs.
 * @param {Session} session
 */
export function queues(session) {
  const channels = h("div");
  const others = h("div");

  /** @param {string} queue */
  async function replayAll(queue) {
    if (!await dialog("Replay dead letters?", [h("p", {}, `Every dead letter of ${queue} goes back in its queue.`)], "Replay all")) return;
    const { count } = await session.call("POST", "/admin/dead-letters/replay", { queue });
    session.tell(`Replayed ${countOf(count, "dead letter")} of ${queue}.`);
    await session.refresh();
  }

  /**
   * @param {Queue} queue
   * @param {Overview} overview
   * @returns {Row}
   */
  const row = (queue, { time, countLimit }) => ({
    key: queue.name,
    cells: [
      h("b", {}, queue.name), healthOf(queue, time),
      figure(queue.waiting, "", countLimit), figure(queue.running, "", countLimit),
      figure(queue.retrying, "warn", countLimit), figure(queue.dead, "bad", countLimit),
      queue.oldestAt && age(queue.oldestAt, time), queue.dead > 0 && action("Replay all", () => replayAll(queue.name)),
    ],
    detail: lastErrorOf(queue),
  });

  /** @param {Overview} overview */
  function update(overview) {
    /** @param {boolean} channel */
    const rows = (channel) => overview.queues.filter((queue) => queue.channel === channel).map((queue) => row(queue, overview));
    const channelRows = rows(true);
    patch(channels, channelRows.length === 0 ? note("No channel is set up.") : table(["Channel", ...HEADINGS], channelRows));
    patch(others, table(["Queue", ...HEADINGS], rows(false)));
  }
  return { elements: [card("channels", "Channels", null, channels), card("queues", "Other job queues", null, others)], update };
}
