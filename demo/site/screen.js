import { oneAtATime } from "/assets/common/clicks.js";
import { fill, h } from "/assets/common/dom.js";
import { patch } from "/assets/common/patch.js";
import { RequestError } from "/assets/common/request.js";
import { phrases } from "./session.js";
import { words } from "./words.js";
/** @import { Child } from "/assets/common/dom.js" */

/** @typedef {() => Promise<Child[]>} Page Reads what a page needs, and draws it. */

const NOTICE_MS = 6000;

const main = /** @type {HTMLElement} */ (document.querySelector("main"));
const notice = /** @type {HTMLElement} */ (document.getElementById("notice"));

/** @type {Page} */
let current = async () => [];
let readsStarted = 0;
let readShown = 0;
let noticeTimer = 0;

/**
 * Goes to a page.
 * @param {Page} page
 * @param {boolean} isNew The old page then goes at once, so that nothing typed can go to the wrong post.
 */
export function show(page, isNew) {
  current = page;
  readShown = readsStarted; // The reads that are under way are of the old page.
  if (isNew) {
    patch(main);
    scrollTo(0, 0);
  }
  return refresh();
}

/** Reads the page again, and changes only what differs. */
export async function refresh() {
  const read = ++readsStarted;
  const content = await current().catch(failurePage);
  if (!content || read <= readShown) return;
  readShown = read;
  patch(main, content);
}

/**
 * @param {unknown} error
 * @returns {Child[] | null} Null to keep a page that could not be refreshed.
 */
function failurePage(error) {
  if (error instanceof RequestError && ["notFound", "refused"].includes(error.kind)) return [backLink(), h("p", { class: "missing card" }, words.missing)];
  if (main.hasChildNodes()) return null;
  return [h("p", { class: "failure card" }, phrases.explain(error), h("button", { class: "quiet", onclick: oneAtATime(refresh) }, phrases.text("retry")))];
}

export function backLink() {
  return h("a", { class: "back", href: "#/" }, words.allPosts);
}

/**
 * Makes a listener that does what the visitor asked for and shows the result, or else why it failed.
 * @param {() => Promise<unknown>} work
 */
export function action(work) {
  return oneAtATime(() => attempt(work));
}

/** @param {() => Promise<unknown>} work */
export async function attempt(work) {
  fill(notice);
  try {
    await work();
  } catch (error) {
    tell(phrases.text("failed", { reason: phrases.explain(error) }));
  }
  await refresh();
}

/** @param {string} text */
export function tell(text) {
  fill(notice, text);
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => fill(notice), NOTICE_MS);
}
