import { h } from "../common/dom.js";
import { chart } from "./chart.js";
import { age, count, live, sum } from "./parts.js";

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
 * @returns {{id: string, label: string, value: number | undefined, detail: string, tone?: string}[]}
 */
function headlines(overview) {
  const { outbox, queues, time } = overview;
  const webhook = queues.find((queue) => queue.name === "webhook");
  const dead = sum(queues.map((queue) => queue.dead));
  /** @param {string | null} since */
  const oldest = (since) => (since ? `The oldest has waited ${age(since, time)}` : "Nothing is waiting");
  return [
    { id: "backlog", label: "Outbox backlog", value: outbox.backlog, detail: oldest(outbox.oldestAt), tone: overview.brokerError ? "warn" : "" },
    { id: "behind", label: "Inbox lag", value: inboxOf(overview)?.behind, detail: overview.brokerError ? "The broker is down" : "Events still to read" },
    { id: "fanout", label: "Fan-out", value: overview.fanoutRemaining, detail: "Recipients still to reach" },
    {
      id: "webhooks", label: "Webhooks to deliver", value: webhook && webhook.waiting + webhook.running + webhook.retrying,
      detail: webhook ? oldest(webhook.oldestAt) : "No webhook is set", tone: webhook?.retrying ? "warn" : "",
    },
    { id: "dead-count", label: "Dead letters", value: dead, detail: `${count(sum(queues.map((queue) => queue.retrying)))} being retried`, tone: dead ? "bad" : "" },
  ];
}

/** The headline figures and the charts. */
export function flow() {
  const tiles = live((/** @type {ReturnType<typeof headlines>} */ all) => all.map(({ id, label, value, detail, tone }) =>
    h("div", { id, class: "card tile" },
      h("h2", {}, label), h("strong", { class: tone }, value === undefined ? "–" : count(value)), h("p", {}, detail))));
  tiles.element.className = "tiles";
  const throughput = chart("throughput", "Throughput", "events a second");
  const lag = chart("lag", "Lag by group", "events behind");
  /** @type {Overview | undefined} */
  let previous;

  /** @param {Overview} overview */
  function update(overview) {
    const time = Date.parse(overview.time);
    tiles.update(headlines(overview));
    // A refresh just after a poll would make a rate of a few milliseconds.
    if (previous && Math.abs(time - Date.parse(previous.time)) < 1000) return;
    throughput.add({ time, values: rates(previous ?? overview, overview) });
    lag.add({ time, values: new Map(overview.groups.map((group) => [group.name, group.behind])) });
    previous = overview;
  }
  return { elements: [tiles.element, h("div", { class: "pair" }, throughput.element, lag.element)], update };
}
