import { h } from "../common/dom.js";
import { patch } from "../common/patch.js";
import { card, count } from "./parts.js";

/** @typedef {{time: number, values: Map<string, number>}} Sample */

const WINDOW_MS = 180_000;
// A line is broken where samples are further apart than this, as they are after a tab was hidden.
const GAP_MS = 20_000;
const COLOURS = 5;
const short = new Intl.NumberFormat("en", { notation: "compact" });

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 */
function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/**
 * The top of the scale: a round number whose half is a whole one.
 * @param {number} highest
 */
function ceiling(highest) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(highest, 10)));
  return unit * ([1, 2, 4, 6, 8].find((step) => step * unit >= highest) ?? 10);
}

/**
 * Splits a series into unbroken runs of [time, value]. An unknown value is a gap, never a zero.
 * @param {Sample[]} samples
 * @param {string} name
 */
function runsOf(samples, name) {
  /** @type {number[][][]} */
  const runs = [[]];
  for (const [i, { time, values }] of samples.entries()) {
    const value = values.get(name);
    if (value === undefined || time - (samples[i - 1]?.time ?? time) > GAP_MS) runs.push([]);
    if (value !== undefined) runs.at(-1)?.push([time, value]);
  }
  return runs.filter((run) => run.length > 1);
}

/**
 * A line chart of the last three minutes, or of the time since the page was opened.
 * @param {string} id
 * @param {string} title
 * @param {string} unit
 */
export function chart(id, title, unit) {
  /** @type {Sample[]} */
  let samples = [];
  const plot = svg("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none", role: "img", "aria-label": `${title}, ${unit}` });
  const scale = h("div", { class: "scale" });
  const axis = h("div", { class: "axis" });
  const legend = h("ul", { class: "legend" });

  /** @param {Sample} sample */
  function add(sample) {
    samples = [...samples.filter(({ time }) => sample.time - time <= WINDOW_MS), sample];
    const span = Math.max(sample.time - samples[0].time, 10_000);
    const names = [...new Set(samples.flatMap(({ values }) => [...values.keys()]))];
    const top = ceiling(Math.max(0, ...samples.map(({ values }) => Math.max(0, ...values.values()))));
    /** @param {number[]} point */
    const place = ([time, value]) => `${100 - (100 * (sample.time - time)) / span},${100 - (100 * value) / top}`;

    plot.replaceChildren(svg("path", { class: "grid", d: "M0 0H100M0 50H100M0 100H100" }));
    for (const [i, name] of names.entries()) {
      for (const run of runsOf(samples, name)) {
        const colour = `series-${i % COLOURS}`;
        const outline = [[run[0][0], 0], ...run, [run[run.length - 1][0], 0]];
        plot.append(
          svg("polygon", { class: colour, points: outline.map(place).join(" ") }),
          svg("polyline", { class: colour, points: run.map(place).join(" ") }));
      }
    }
    patch(scale, [top, top / 2, 0].map((value) => h("span", {}, short.format(value))));
    patch(axis, h("span", {}, `${Math.round(span / 1000)} s ago`), h("span", {}, "now"));
    patch(legend, names.map((name, i) => {
      const value = sample.values.get(name);
      return h("li", {}, h("i", { class: `series-${i % COLOURS}` }), name, h("b", {}, value === undefined ? "unknown" : count(value)));
    }));
  }
  const element = card(id, title, h("span", { class: "soft" }, unit), h("div", { class: "chart" }, scale, plot, axis), legend);
  return { element, add };
}
