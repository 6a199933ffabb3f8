import { h } from "/assets/common/dom.js";
import { avatar } from "/assets/common/pictures.js";
import { request } from "/assets/common/request.js";
import { byline, quotedComment, rows } from "./parts.js";
import { action, backLink, tell } from "./screen.js";
import { api, me, phrases } from "./session.js";
import { words } from "./words.js";
/** @import { Actor, Page } from "/assets/common/types.js" */

/** @typedef {Actor & {followerCount: number, followingCount: number, likesReceived: number, following: boolean}} User */
/** @typedef {"comments" | "followers" | "following"} ListName */

/**
 * @param {string} userId
 * @param {string} [listName] From the address.
 */
export function profilePage(userId, listName) {
  /** @type {ListName} */
  const shown = listName === "followers" || listName === "following" ? listName : "comments";
  let pageCount = 1;
  const showMore = action(async () => pageCount++);

  return async () => {
    const [user, list] = await Promise.all([api.get(`/users/${userId}`), readPages(`/users/${userId}/${shown}`, pageCount)]);
    return [
      backLink(),
      profileCard(user),
      h(
        "section",
        { class: "lists card" },
        tabs(user, shown),
        h("div", { name: shown }, shown === "comments" ? rows(list.items, quotedComment) : rows(list.items, personRow)),
        list.nextCursor && h("button", { class: "quiet", name: "more", onclick: showMore }, phrases.text("showMore")),
      ),
    ];
  };
}

/**
 * @param {string} path
 * @param {number} count
 * @returns {Promise<Page<any>>} The first pages of a list, as one.
 */
async function readPages(path, count) {
  let list = await api.get(path);
  for (let read = 1; read < count && list.nextCursor; read++) {
    const next = await api.get(path, { cursor: list.nextCursor });
    list = { ...next, items: [...list.items, ...next.items] };
  }
  return list;
}

/** @param {User} user */
function profileCard(user) {
  const giveBadge = action(async () => {
    await request(`/demo/badges/${user.id}`, { method: "POST" });
    tell(words.badgeGiven);
  });
  return h(
    "section",
    { class: "profile card" },
    avatar(user),
    h("div", { class: "names" }, h("h2", {}, phrases.nameOf(user)), h("p", { class: "byline" }, `@${user.username} · ${words.likesReceived} ${user.likesReceived}`)),
    user.id !== me.id && h("div", { class: "buttons" }, h("button", { class: "secondary", name: "badge", onclick: giveBadge }, words.giveBadge), followButton(user)),
  );
}

/**
 * @param {User} user
 * @param {ListName} shown
 */
function tabs({ id, followerCount, followingCount }, shown) {
  /** @type {(name: ListName, count?: number) => HTMLElement} */
  const tab = (name, count) => h("a", { href: `#/users/${id}/${name}`, "aria-current": name === shown && "page" }, words[name], count !== undefined && h("b", {}, count));
  return h("nav", { class: "tabs" }, tab("comments"), tab("followers", followerCount), tab("following", followingCount));
}

/** @param {User} user */
function personRow(user) {
  return byline(user, user.id !== me.id && followButton(user));
}

/** @param {User} user */
function followButton({ id, following }) {
  const onclick = action(() => api.send(following ? "DELETE" : "PUT", `/users/${id}/follow`));
  return h("button", { class: following ? "secondary" : "primary", name: "follow", onclick }, following ? words.unfollow : words.follow);
}
