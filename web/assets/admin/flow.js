import { h } from "../common/dom.js";
import { patch } from "../common/patch.js";
import { chart } from "./chart.js";
import { age, atLeast, count, sum } from "./parts.js";

/** @import { Overview } from "./api.js" */

/** @param {Overview} overview */
const inboxOf = (overview) => overview.groups.find((group) => group.name === "inbox");

/**
 * The running totals whose growth is the throughput.
 * @param {Overview} overview
 */
function totals(overview) {
  const found = new Map([["Into the outbox", overview.outbox.accepted]]);
  const offsets = inboxOf(overview)?.partitions.map((lag) => lag.offset) ?? [];
  // On the in-process queue all topics share one log, so each shows the same offset.
  if (offsets.length > 0) found.set("Read by the inbox", overview.transport === "memory" ? offsets[0] : sum(offsets));
  return found;
}

/**
 * A total that fell, as after a reset, gives no rate.
 * @param {Overview} before
 * @param {Overview} after
 */
function rates(before, after) {
  const seconds = (Date.parse(after.time) - Date.parse(before.time)) / 1000;
  const earlier = totals(before);
  /** @type {Map<string, number>} */
  const found = new Map();
  for (const [name, total] of totals(after)) {
    const growth = total - (earlier.get(name) ?? Infinity);
    if (growth >= 0 && seconds > 0) found.set(name, growth / seconds);
  }
  return found;
}

/**
 * @param {Overview} overview
 * @returns {{id: string, label: string, value: string | false, detail: string, tone?: string | false}[]}
 */
function headlines(overview) {
  const { outbox, queues, time, countLimit, brokerError } = overview;
  const inbox = inboxOf(overview);
  const channels = queues.filter((queue) => queue.channel);
  const oldestMessage = channels.flatMap((queue) => queue.oldestAt ?? []).sort()[0];
  /** @param {string | null | undefined} since */
  const oldest = (since) => (since ? `The oldest has waited ${age(since, time)}` : "Nothing is waiting");
  /** @param {number[]} counts */
  const total = (counts) => atLeast(sum(counts), counts.includes(countLimit));
  return [
    { id: "backlog", label: "Outbox backlog", value: count(outbox.backlog), detail: oldest(outbox.oldestAt), tone: brokerError !== null && "warn" },
    { id: "behind", label: "Inbox lag", value: inbox !== undefined && count(inbox.behind), detail: brokerError ? "The broker is down" : "Events still to read" },
    { id: "fanout", label: "Fan-out", value: atLeast(overview.fanoutRemaining, overview.fanoutCapped), detail: "Recipients still to reach" },
    {
      id: "messages", label: "Messages to send",
      value: channels.length > 0 && total(channels.flatMap((queue) => [queue.waiting, queue.running, queue.retrying])),
      detail: channels.length > 0 ? oldest(oldestMessage) : "No channel is set up",
      tone: channels.some((queue) => queue.lastError && queue.oldestAt) && "warn",
    },
    {
      id: "dead-count", label: "Dead letters", value: total(queues.map((queue) => queue.dead)),
      detail: `${total(queues.map((queue) => queue.retrying))} being retried`, tone: queues.some((queue) => queue.dead > 0) && "bad",
    },
  ];
}

/** The headline figures and the charts. */
export function flow() {
  const tiles = h("div", { class: "tiles" });
  const throughput = chart("throughput", "Throughput", "events a second");
  const lag = chart("lag", "Lag by group", "events behind");
  /** @type {Overview | undefined} */
  let previous;

  /** @param {Overview} overview */
  function update(overview) {
    const time = Date.parse(overview.time);
    patch(tiles, headlines(overview).map(({ id, label, value, detail, tone }) =>
      h("div", { id, class: "card tile" }, h("h2", {}, label), h("strong", { class: tone }, value || "–"), h("p", {}, detail))));
    // A refresh just after a poll would make a rate of a few milliseconds.
    if (previous && Math.abs(time - Date.parse(previous.time)) < 1000) return;
    throughput.add({ time, values: rates(previous ?? overview, overview) });
    lag.add({ time, values: new Map(overview.groups.map((group) => [group.name, group.behind])) });
    previous = overview;
  }
  return { elements: [tiles, h("div", { class: "pair" }, throughput.element, lag.element)], update };
}
