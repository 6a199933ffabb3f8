import { h } from "../common/dom.js";
import { card, count, figure, live, note, sum, table } from "./parts.js";

/**
 * @import { Overview } from "./api.js"
 * @typedef {{name: string, summary: string, behind?: number, rows: (string | number)[][]}} Entry
 */

/**
 * A list of names that each open on a table, and stay open from one poll to the next.
 * @param {string[]} headings
 */
function entries(headings) {
  /** @type {Set<string>} */
  const opened = new Set();
  return live((/** @type {{list: Entry[], remark: string | false}} */ { list, remark }) => [
    ...list.map(({ name, summary, behind, rows }) => h("details", { open: opened.has(name), "data-name": name },
      h("summary", { onclick: () => opened.delete(name) || opened.add(name) },
        h("b", {}, name), h("span", { class: "soft" }, summary), behind !== undefined && h("span", {}, figure(behind, "warn"), " behind")),
      table(headings, rows.map((row) => row.map((cell) => (typeof cell === "number" ? count(cell) : cell)))))),
    remark && note(remark),
  ]);
}

/** @param {unknown[]} list */
const partitions = (list) => (list.length === 1 ? "1 partition" : `${list.length} partitions`);

/** The topics and the groups, down to their partitions. */
export function broker() {
  const topics = entries(["Partition", "#First", "#End"]);
  const groups = entries(["Topic", "#Partition", "#Offset", "#End", "#Behind"]);

  /** @param {Overview} overview */
  function update(overview) {
    const shared = overview.transport === "memory";
    const unknown = overview.brokerError !== null && "Unknown until the broker answers.";
    topics.update({
      list: overview.topics.map((topic) => ({
        name: topic.name,
        summary: partitions(topic.partitions) + (shared ? "" : ` · ${count(sum(topic.partitions.map((p) => p.end - p.first)))} kept`),
        rows: topic.partitions.map((p) => [p.id, p.first, p.end]),
      })),
      remark: unknown || (shared && "On the in-process queue, all topics share one log and its offsets."),
    });
    groups.update({
      list: overview.groups.map((group) => ({
        name: group.name,
        summary: group.name === "relay" && !shared ? "outbox to broker" : partitions(group.partitions),
        behind: group.behind,
        rows: group.partitions.map((p) => [p.topic, p.partition, p.offset, p.end, p.behind]),
      })),
      remark: unknown && "The other groups are unknown until the broker answers.",
    });
  }
  return { element: h("div", { class: "pair" }, card("groups", "Groups", null, groups.element), card("topics", "Topics", null, topics.element)), update };
}
