// The API's replies, as far as the browser reads them. Ids are decimal strings.

/**
 * A type of notification, built in or declared by the forum.
 * @typedef {{name: string, label: string}} ItemType
 */

/**
 * What the list is narrowed to.
 * @typedef {{name: string, types?: string[], unread?: true}} Filter
 */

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
 * @property {string} type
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
 * @property {Partial<Record<string, {unread: number}>>} types
 */

/**
 * @typedef {"watch" | "normal" | "mute"} SubscriptionLevel
 */

/**
 * @typedef {object} Post
 * @property {string} id
 * @property {string | null} authorId
 * @property {boolean} locked
 * @property {number} commentCount
 * @property {number} likeCount
 * @property {boolean} liked
 * @property {SubscriptionLevel} subscription
 */

/**
 * A placeholder stands above the replies of a comment that is gone. It is `deleted`, and has no author.
 * @typedef {object} Comment
 * @property {string} id
 * @property {string} postId
 * @property {string | null} rootId
 * @property {string | null} parentId
 * @property {Actor | null} author
 * @property {Actor | null} replyTo
 * @property {string} content
 * @property {(Actor & {name: string | null})[]} mentions
 * @property {number} likeCount
 * @property {boolean} liked
 * @property {number} replyCount
 * @property {Comment[]} [replies]
 * @property {boolean} [moreReplies]
 * @property {string} createdAt
 * @property {string | null} editedAt
 * @property {boolean} deleted
 * @property {"visible" | "pending" | "hidden"} state
 * @property {boolean} pinned
 */

/**
 * @template T
 * @typedef {{items: T[], nextCursor: string | null, prevCursor?: string | null}} Page
 */

export {};
