import { guardClicks } from "/assets/common/clicks.js";
import { fill, h } from "/assets/common/dom.js";
import { RequestError } from "/assets/common/request.js";
import { feedPage } from "./feed.js";
import { mailPage } from "./mail.js";
import { byline } from "./parts.js";
import { postPage } from "./post.js";
import { profilePage } from "./profile.js";
import { reviewPage } from "./review.js";
import { refresh, show } from "./screen.js";
import { me, people, tokenUrl } from "./session.js";
import { language, words } from "./words.js";
/** @import { Page } from "./screen.js" */

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/** @type {string | null} The address of the page that is shown, without its comment or list. */
let shownPlace = null;

/**
 * @param {string[]} parts Of the address after "#/", as in posts/1/5.
 * @returns {Page}
 */
function pageAt([kind, id, detail]) {
  if (!kind) return feedPage;
  if (kind === "posts" && id) return postPage(id, detail);
  if (kind === "users" && id) return profilePage(id, detail);
  if (kind === "review") return reviewPage;
  if (kind === "mail") return mailPage;
  return () => Promise.reject(new RequestError("notFound"));
}

function navigate() {
  const parts = location.hash.split("/").slice(1);
  const place = parts.slice(0, 2).join("/");
  const isNew = place !== shownPlace;
  shownPlace = place;
  show(pageAt(parts), isNew);
}

/**
 * Remembers a choice for this tab, and starts the page again with it.
 * @param {string} id
 * @param {string} value
 */
function offerChoice(id, value) {
  const select = /** @type {HTMLSelectElement} */ (find(`#${id}`));
  select.value = value;
  select.onchange = () => {
    sessionStorage.setItem(id, select.value);
    location.reload();
  };
}

document.documentElement.lang = language;
document.title = `${words.forumName} · ${words.hintTitle}`;
for (const [key, text] of Object.entries(words)) {
  for (const element of document.querySelectorAll(`[data-text=${key}]`)) element.textContent = text;
}
fill(find("#user"), people.map(({ id, displayName }) => h("option", { value: id }, displayName)));
fill(find("#people"), people.map((person) => h("li", {}, byline(person, person === me && words.you, person.moderator && h("span", { class: "tag" }, words.moderator)))));
offerChoice("user", me.id);
offerChoice("language", language);
guardClicks(document);

// This is all that the bell needs from a forum.
const inbox = find("tidings-inbox");
inbox.setAttribute("token-url", tokenUrl);

// Follows have no address of their own: the forum knows where its profiles are.
inbox.addEventListener("tidings-open", (event) => {
  const { type, actors } = /** @type {CustomEvent} */ (event).detail;
  if (type !== "follow") return;
  event.preventDefault();
  location.hash = `#/users/${actors[0].id}`;
});
inbox.addEventListener("tidings-summary", refresh);
addEventListener("hashchange", navigate);
navigate();
