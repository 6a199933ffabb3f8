// The API's replies, as far as the browser reads them. Ids are decimal strings.

/** @typedef {"reply" | "mention" | "comment" | "like" | "follow" | "post" | "announcement"} ItemType */

/**
 * A user that Tidings knows only from an event has no names.
 * @typedef {object} Actor
 * @property {string} id
 * @property {string | null} username
 * @property {string | null} displayName
 * @property {string | null} avatarUrl
 */

/**
 * @typedef {object} Item
 * @property {string} id
 * @property {number} seq
 * @property {ItemType} type
 * @property {boolean} read
 * @property {number} actorCount
 * @property {Actor[]} actors
 * @property {string | null} postId
 * @property {string | null} excerpt
 * @property {string | null} url
 * @property {string} text
 * @property {string} updatedAt
 */

/**
 * @typedef {object} Summary
 * @property {number} seq
 * @property {number} unread
 * @property {number} unseen
 * @property {Partial<Record<ItemType, {unread: number}>>} types
 */

/**
 * @template T
 * @typedef {{items: T[], nextCursor: string | null, prevCursor?: string | null}} Page
 */

export {};
