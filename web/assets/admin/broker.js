import { h } from "../common/dom.js";
import { patch } from "../common/patch.js";
import { card, count, countOf, figure, note, sum, table } from "./parts.js";

/**
 * @import { Overview } from "./api.js"
 * @typedef {{name: string, summary: string, behind?: number, rows: (string | number)[][]}} Entry
 */

/**
 * A list of names that each open on a table.
 * @param {string[]} headings
 */
function entries(headings) {
  const element = h("div");
  /**
   * @param {(string | number)[]} cells
   * @param {number} index It can be the key, since partitions keep their order.
   */
  const row = (cells, index) => ({ key: String(index), cells: cells.map((cell) => (typeof cell === "number" ? count(cell) : cell)) });
  /** @param {Entry} entry */
  const draw = ({ name, summary, behind, rows }) => h("details", { "data-key": name },
    h("summary", {}, h("b", {}, name), h("span", { class: "soft" }, summary), behind !== undefined && h("span", {}, figure(behind, "warn"), " behind")),
    table(headings, rows.map(row)));
  /** @param {{list: Entry[], remark: string | false}} content */
  const update = ({ list, remark }) => patch(element, list.map(draw), remark && note(remark));
  return { element, update };
}

/** @param {unknown[]} list */
const partitions = (list) => countOf(list.length, "partition");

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
