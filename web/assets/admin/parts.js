import { oneAtATime } from "../common/clicks.js";
import { h, messageOf } from "../common/dom.js";
import { patch } from "../common/patch.js";

/**
 * @import { Child } from "../common/dom.js"
 * @import { Actor, Call } from "./api.js"
 * @typedef {object} Session
 * @property {Call} call
 * @property {() => Promise<void>} refresh Reads everything again.
 * @property {(text: string) => void} tell Confirms what an action has done.
 * @typedef {{key: string, cells: (Child | Child[])[], detail?: Child | Child[]}} Row The detail goes below the cells.
 */

const numbers = new Intl.NumberFormat("en", { maximumFractionDigits: 1 });

/** @param {number} value */
export const count = (value) => numbers.format(value);

/**
 * @param {number} value
 * @param {string} noun In the singular.
 */
export const countOf = (value, noun) => `${count(value)} ${noun}${value === 1 ? "" : "s"}`;

/**
 * @param {number} value
 * @param {boolean} capped Whether the server stopped counting there.
 */
export const atLeast = (value, capped) => count(value) + (capped ? "+" : "");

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
export const moment = (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "medium" });

/**
 * A count that is faint at zero, and otherwise has the tone.
 * @param {number} value
 * @param {string} [tone]
 * @param {number} [limit] Where the server stops counting.
 */
export const figure = (value, tone, limit) => h("span", { class: value === 0 ? "soft" : tone }, atLeast(value, value === limit));

/**
 * The element keeps a name's direction from affecting the text around it.
 * @param {Actor | null} user Null for a guest, who can be the author of an imported comment.
 */
export const nameOf = (user) => h("bdi", {}, user ? user.username ?? `User ${user.id}` : "A guest");

/**
 * Text of any length, in full. It scrolls if it is long, so the keyboard must be able to reach it.
 * @param {string} text
 */
export const longText = (text) => h("div", { class: "long", dir: "auto", tabindex: 0 }, text);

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
 * A heading that starts with # marks a column that is aligned to the right.
 * @param {string[]} headings
 * @param {Row[]} rows
 */
export function table(headings, rows) {
  const kind = headings.map((heading) => ({ class: heading.startsWith("#") && "number" }));
  return h("div", { class: "scroll", tabindex: 0 }, h("table", {},
    h("thead", {}, h("tr", {}, headings.map((heading, i) => h("th", kind[i], heading.replace("#", ""))))),
    rows.map(({ key, cells, detail }) => h("tbody", { "data-key": key },
      h("tr", {}, cells.map((cell, i) => h("td", kind[i], cell))),
      detail && h("tr", { class: "detail" }, h("td", { colspan: headings.length }, h("div", {}, detail)))))));
}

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
      h("button", { class: "cancel", autofocus: true, onclick: () => element.close() }, accept ? "Cancel" : "Close"),
      accept && h("button", { class: "primary", onclick: () => element.close("yes") }, accept)));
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
  const onclick = oneAtATime(() => act().catch((error) => dialog(`${label} failed`, [h("p", {}, messageOf(error))])));
  return h("button", { type: "button", name: label, onclick }, label);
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
  // It takes the focus when the last row goes.
  const element = h("div", { tabindex: -1 });
  let latestRequest = 0;

  function previous() {
    cursors.pop();
    return load();
  }
  /** @param {string} cursor */
  function next(cursor) {
    cursors.push(cursor);
    return load();
  }
  /** @returns {Promise<void>} */
  async function load() {
    const request = ++latestRequest;
    const { items, nextCursor } = await session.call("GET", `${path}?limit=10&cursor=${encodeURIComponent(cursors.at(-1) ?? "")}`);
    if (request !== latestRequest) return;
    const hasPrevious = cursors.length > 1;
    if (items.length === 0 && hasPrevious) {
      await previous();
      return;
    }
    patch(element, draw(items), (hasPrevious || nextCursor) && h("footer", {},
      hasPrevious && action("Previous", previous), nextCursor && action("Next", () => next(nextCursor))));
  }
  return { element, load };
}
