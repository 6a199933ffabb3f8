import { fill, h } from "../common/dom.js";
import { avatar } from "../common/pictures.js";
/** @import { Inbox } from "./inbox.js" */
/** @import { Phrases } from "../common/phrases.js" */
/** @import { Actor, Page } from "../common/types.js" */

/** @typedef {(work: () => Promise<unknown>) => Promise<boolean>} Attempt Runs work, shows its failure, and says whether it succeeded. */

/**
 * Reads the user's preferences and mutes, and builds the form that changes them.
 * @param {Inbox} inbox
 * @param {Phrases} phrases
 * @param {Attempt} attempt
 */
export async function settingsForm(inbox, phrases, attempt) {
  /** @type {[{types: Record<string, {inbox: boolean} | undefined>}, void]} */
  const [preferences] = await Promise.all([inbox.client.get("/preferences"), inbox.learnTypes()]);
  const switches = inbox.types.flatMap(({ name: type, label }) => {
    const preference = preferences.types[type];
    if (!preference) return [];
    const box = h("input", { type: "checkbox", name: type, checked: preference.inbox });
    box.onchange = async () => {
      const wanted = box.checked;
      const saved = await attempt(() => inbox.change("PATCH", "/preferences", { types: { [type]: { inbox: wanted } } }));
      if (!saved) box.checked = !wanted;
    };
    return h("label", { class: "setting" }, h("span", {}, label), box);
  });

  const heading = h("h3", { tabindex: -1 }, phrases.text("mutedPeople"));
  const people = h("ul", { class: "muted", "data-empty": phrases.text("nobodyMuted") });
  const more = h("div");

  /** @param {Actor} user */
  const person = (user) => {
    const unmute = async () => {
      await inbox.change("DELETE", `/users/${user.id}/mute`);
      heading.focus();
      row.remove();
    };
    const name = h("span", { id: `muted-${user.id}` }, phrases.nameOf(user));
    const button = h("button", { class: "pill", "aria-describedby": name.id, onclick: () => attempt(unmute) }, phrases.text("unmute"));
    const row = h("li", { class: "setting" }, avatar(user), name, button);
    return row;
  };

  /** @param {string | null} cursor */
  const addPage = async (cursor) => {
    /** @type {Page<Actor>} */
    const page = await inbox.client.get("/mutes", { cursor });
    people.append(...page.items.map(person));
    const next = () => {
      fill(more);
      return attempt(() => addPage(page.nextCursor));
    };
    fill(more, page.nextCursor && h("button", { class: "plain next", onclick: next }, phrases.text("showMore")));
  };
  await addPage(null);

  return [h("h3", {}, phrases.text("notifyMeOf")), ...switches, heading, people, more];
}
