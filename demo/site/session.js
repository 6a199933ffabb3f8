import { Client, fetchToken } from "/assets/common/client.js";
import { fetchPhrases, Phrases } from "/assets/common/phrases.js";
import { request } from "/assets/common/request.js";
import { language } from "./words.js";

/** @typedef {{id: string, authorId: string, board: string, title: string, body: string, private: boolean}} SamplePost The forum's half of a post. */

/** @type {{id: string, username: string, displayName: string, moderator: boolean}[]} */
const characters = await request("/demo/people");

export const people = characters.map((person) => ({ ...person, avatarUrl: `/demo/avatars/${person.id}` }));

/** @param {string | null} id */
export function personWith(id) {
  return people.find((person) => person.id === id) ?? people[0];
}

// Each tab has its own sessionStorage, so two tabs can be two characters.
export const me = personWith(sessionStorage.getItem("user"));
export const tokenUrl = `/demo/tokens/${me.id}`;
export const api = new Client("/", () => fetchToken(tokenUrl));
export const phrases = (await fetchPhrases(api, language)) ?? new Phrases();

/** @type {SamplePost[]} Those that this character may see. */
export const posts = await request(`/demo/as/${me.id}/posts`);
