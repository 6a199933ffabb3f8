import { Client, fetchToken } from "/assets/common/client.js";
/** @import { Actor } from "/assets/common/types.js" */

/** @typedef {{id: string, board: string, title: string, body: string}} SamplePost The forum's half of a post. */
/** @typedef {{id: string, likeCount: number, commentCount: number, liked: boolean, subscription: string}} Post Tidings' half. */
/** @typedef {Actor & {followerCount: number, followingCount: number, likesReceived: number, following: boolean}} User */

/**
 * @typedef {object} Comment
 * @property {string} id
 * @property {string} postId
 * @property {string | null} rootId
 * @property {string | null} parentId
 * @property {Actor | null} author
 * @property {Actor | null} replyTo
 * @property {string} content
 * @property {number} likeCount
 * @property {boolean} liked
 * @property {number} replyCount
 * @property {Comment[]} [replies]
 * @property {string} createdAt
 * @property {string | null} editedAt
 * @property {boolean} deleted
 */

/** @type {{people: {id: string, username: string, displayName: string}[], posts: SamplePost[]}} */
const sample = await (await fetch("/demo/sample")).json();

export const posts = sample.posts;
export const people = sample.people.map((person) => ({ ...person, avatarUrl: `/demo/avatars/${person.id}` }));

/** @param {string | null} id */
export function personWith(id) {
  return people.find((person) => person.id === id) ?? people[0];
}

// Each tab has its own sessionStorage, so two tabs can be two characters.
export const me = personWith(sessionStorage.getItem("user"));
export const tokenUrl = `/demo/tokens/${me.id}`;
export const api = new Client("/", () => fetchToken(tokenUrl));
