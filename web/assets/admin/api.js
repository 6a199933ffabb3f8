import { request, RequestError } from "../common/request.js";

/**
 * @typedef {{name: string, partitions: {id: number, first: number, end: number}[]}} Topic
 * @typedef {{topic: string, partition: number, offset: number, end: number, behind: number}} Lag
 * @typedef {{name: string, behind: number, partitions: Lag[]}} Group
 * @typedef {{name: string, channel: boolean, waiting: number, running: number, retrying: number, dead: number,
 *   oldestAt: string | null, lastError: string | null, lastErrorAt: string | null}} Queue
 * @typedef {{time: string, transport: string, brokerError: string | null, topics: Topic[], groups: Group[],
 *   outbox: {accepted: number, backlog: number, oldestAt: string | null}, queues: Queue[],
 *   countLimit: number, fanoutRemaining: number, fanoutCapped: boolean}} Overview
 * @typedef {{id: string, queue: string, key: string, origin: string, reason: string, attempts: number,
 *   createdAt: string, payload?: string, recipient?: Actor, digest?: boolean, notification?: {text: string} | null}} DeadLetter
 * @typedef {{id: string, title: string, body: string | null, url: string | null, audience: "all" | "listed" | null,
 *   total: number, unregistered: number, stored: number, done: boolean, failed: boolean, createdAt: string}} Announcement
 * @typedef {{id: string, username: string | null, displayName: string | null}} Actor
 * @typedef {"visible" | "pending" | "hidden"} CommentState
 * @typedef {{id: string, author: Actor | null, content: string, state: CommentState, createdAt: string, editedAt: string | null,
 *   deleted: boolean, postTitle: string, url: string | null, authorSuspended: boolean, reportCount: number,
 *   reports: {user: Actor, reason: string}[]}} ModeratedComment
 * @typedef {(method: string, path: string, body?: unknown, headers?: Record<string, string>) => Promise<any>} Call
 */

// The server gives a request ten seconds.
const TIMEOUT_MS = 12_000;

/** The server does not take the key. */
export class KeyRefused extends Error {
  constructor() {
    super("That is not the service key.");
  }
}

/**
 * Returns a function that calls the API as the forum's backend.
 * @param {string} key
 * @returns {Call}
 */
export function connect(key) {
  // A header holds bytes, and the browser refuses a character that is not one.
  const Authorization = `Bearer ${Array.from(new TextEncoder().encode(key), (byte) => String.fromCharCode(byte)).join("")}`;
  return async (method, path, body, headers) => {
    try {
      return await request(`api/v1${path}`, { method, body, headers: { Authorization, ...headers }, timeoutMs: TIMEOUT_MS });
    } catch (error) {
      if (error instanceof RequestError && (error.status === 401 || error.status === 403)) throw new KeyRefused();
      throw error;
    }
  };
}
