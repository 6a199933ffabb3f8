import { fill, h, messageOf } from "../common/dom.js";

/**
 * @import { Child } from "../common/dom.js"
 * @import { Call } from "./api.js"
 * @typedef {{call: Call, refresh: () => Promise<void>}} Session
 */

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

/** @param {number} value */
export const count = (value) => numbers.format(value);

/** @param {number[]} values */
export const sum = (values) => values.reduce((total, value) => total + value, 0);

/**
 * Both times come from the server, so the browser's clock plays no part.
 * @param {string} since
 * @param {string} now
 */
export function age(since, now) {
  const seconds = Math.max(0, Math.floor((Date.parse(now) - Date.parse(since)) / 1000));
  if (seconds < 120) return `${seconds} s`;
  if (seconds < 7200) return `${Math.floor(seconds / 60)} min`;
  return seconds < 172_800 ? `${Math.floor(seconds / 3600)} h` : `${Math.floor(seconds / 86_400)} days`;
}

/** @param {string} time */
export const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" });

/**
 * A count that is faint at zero, and otherwise has the tone.
 * @param {number} value
 * @param {string} [tone]
 */
export const figure = (value, tone) => h("span", { class: value === 0 ? "soft" : tone }, count(value));

/** @param {string} text */
export const oneLine = (text) => h("span", { class: "clip", title: text }, text);

/** @param {string} text */
export const note = (text) => h("p", { class: "note" }, text);

/**
 * @param {string} id
 * @param {string} title
 * @param {Child | Child[]} aside
 * @param {...Child} children
 */
export function card(id, title, aside, ...children) {
  return h("section", { id, class: "card" }, h("header", {}, h("h2", {}, title), aside), ...children);
}

/**
 * A heading that starts with # marks a column of numbers.
 * @param {string[]} headings
 * @param {(Child | Child[])[][]} rows
 */
export function table(headings, rows) {
  const kind = headings.map((heading) => ({ class: heading.startsWith("#") && "number" }));
  return h("div", { class: "scroll" }, h("table", {},
    h("thead", {}, h("tr", {}, headings.map((heading, i) => h("th", kind[i], heading.replace("#", ""))))),
    h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell, i) => h("td", kind[i], cell)))))));
}

/**
 * An element that is drawn again only when its data changes, so that a poll takes away neither the
 * focus nor a selection.
 * @template T
 * @param {(data: T) => Child | Child[]} draw
 */
export function live(draw) {
  const element = h("div");
  let shown = "";
  /** @param {T} data */
  function update(data) {
    const next = JSON.stringify(data);
    if (next !== shown) fill(element, draw(data));
    shown = next;
  }
  return { element, update };
}

/**
 * Makes a listener ignore the second click of a double click. The first may have put another button
 * under the pointer.
 * @param {() => unknown} listener
 * @returns {(event: MouseEvent) => unknown}
 */
const singleClick = (listener) => (event) => event.detail <= 1 && listener();

/**
 * Opens a dialog, and resolves once it is closed: to true if that was by the button named by `accept`.
 * @param {string} title
 * @param {Child[]} content
 * @param {string} [accept]
 * @returns {Promise<boolean>}
 */
export function dialog(title, content, accept) {
  return new Promise((resolve) => {
    /** @type {HTMLDialogElement} */
    const element = h("dialog", { "aria-label": title, onclose: () => {
      element.remove();
      resolve(element.returnValue === "yes");
    } }, h("h2", {}, title), content, h("footer", {},
      h("button", { class: "cancel", autofocus: true, onclick: singleClick(() => element.close()) }, accept ? "Cancel" : "Close"),
      accept && h("button", { class: "primary", onclick: singleClick(() => element.close("yes")) }, accept)));
    document.body.append(element);
    element.showModal();
  });
}

/**
 * A button that cannot be pressed twice at once, and tells of a failure.
 * @param {string} label
 * @param {() => Promise<unknown>} act
 */
export function action(label, act) {
  const button = h("button", { type: "button", "data-action": label, onclick: singleClick(async () => {
    button.disabled = true;
    await act().catch((error) => dialog(`${label} failed`, [h("p", {}, messageOf(error))]));
    button.disabled = false;
  }) }, label);
  return button;
}

/**
 * One of the API's lists, a page at a time.
 * @template T
 * @param {Session} session
 * @param {string} path
 * @param {(items: T[]) => Child} draw
 */
export function pagedList(session, path, draw) {
  const cursors = [""];
  /** @param {() => unknown} move */
  const turn = (move) => () => {
    move();
    return load();
  };
  const list = live((/** @type {{items: T[], nextCursor: string | null, depth: number}} */ { items, nextCursor, depth }) => [
    draw(items),
    (depth > 1 || nextCursor) && h("footer", {},
      depth > 1 && action("Previous", turn(() => cursors.pop())),
      nextCursor && action("Next", turn(() => cursors.push(nextCursor)))),
  ]);
  let latest = 0;
  /** @returns {Promise<void>} */
  async function load() {
    const request = ++latest;
    const page = await session.call("GET", `${path}?limit=10&cursor=${encodeURIComponent(cursors.at(-1) ?? "")}`);
    if (request !== latest) return undefined;
    if (page.items.length === 0 && cursors.length > 1) return turn(() => cursors.pop())();
    return list.update({ ...page, depth: cursors.length });
  }
  return { element: list.element, load };
}
