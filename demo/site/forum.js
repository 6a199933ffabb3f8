import { avatar } from "/assets/common/pictures.js";
import { fill, h } from "/assets/common/dom.js";
import { feedPage } from "./feed.js";
import { attempt, userLink } from "./parts.js";
import { profilePage } from "./profile.js";
import { me, people, tokenUrl } from "./session.js";
import { threadPage } from "./thread.js";

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));
const main = find("main");
const inbox = find("tidings-inbox");
const redraw = () => draw();

/** @param {() => boolean} [wanted] Asked last, since the visitor may act while the page is read. */
async function draw(wanted = () => true) {
  const { hash } = location;
  const [, kind, id, commentId] = hash.match(/^#\/(posts|users)\/(\d+)(?:\/(\d+))?/) ?? [];
  const page = await (kind === "posts" ? threadPage(id, commentId, redraw) : kind === "users" ? profilePage(id, redraw) : feedPage());
  // A slow page must not replace the one that the visitor has moved on to.
  if (hash === location.hash && wanted()) fill(main, page);
}

async function navigate() {
  await attempt(draw);
  const target = main.querySelector(".target");
  if (target) target.scrollIntoView({ block: "center" });
  else scrollTo(0, 0);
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

const language = sessionStorage.getItem("language") ?? (navigator.language.startsWith("zh") ? "zh-CN" : "en");
fill(find("#user"), people.map(({ id, displayName }) => h("option", { value: id }, displayName)));
fill(find("#people"), people.map((person) => h("li", { class: "byline" }, avatar(person), userLink(person), person === me && "you")));
offerChoice("user", me.id);
offerChoice("language", language);

// This is all that the bell needs from a forum.
inbox.lang = language;
inbox.setAttribute("token-url", tokenUrl);

inbox.addEventListener("tidings-notification", () => {
  const idle = () => !main.querySelector(":focus, textarea:valid");
  if (idle()) attempt(() => draw(idle));
});
// Follows have no address of their own: the forum knows where its profiles are.
inbox.addEventListener("tidings-open", (event) => {
  const { type, actors } = /** @type {CustomEvent} */ (event).detail;
  if (type !== "follow") return;
  event.preventDefault();
  location.hash = `#/users/${actors[0].id}`;
});
addEventListener("hashchange", navigate);
await navigate();
