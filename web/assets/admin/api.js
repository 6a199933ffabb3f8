/**
 * @typedef {{name: string, partitions: {id: number, first: number, end: number}[]}} Topic
 * @typedef {{topic: string, partition: number, offset: number, end: number, behind: number}} Lag
 * @typedef {{name: string, behind: number, partitions: Lag[]}} Group
 * @typedef {{name: string, waiting: number, running: number, retrying: number, dead: number,
 *   oldestAt: string | null, lastError: string | null}} Queue
 * @typedef {{time: string, transport: string, brokerError: string | null, topics: Topic[], groups: Group[],
 *   outbox: {accepted: number, backlog: number, oldestAt: string | null}, queues: Queue[],
 *   fanoutRemaining: number}} Overview
 * @typedef {{id: string, queue: string, key: string, origin: string, reason: string, attempts: number,
 *   createdAt: string, payload?: string}} DeadLetter
 * @typedef {{id: string, title: string, total: number, stored: number, done: boolean, createdAt: string}} Announcement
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

/** The server answered with an error. */
export class Refusal extends Error {
  /** @param {{detail: string, code?: string}} problem */
  constructor({ detail, code }) {
    super(detail);
    this.code = code;
  }
}

/**
 * Returns a function that calls the API as the forum's backend.
 * @param {string} key
 * @returns {Call}
 */
export function connect(key) {
  return async (method, path, body, headers) => {
    const response = await fetch(`api/v1${path}`, {
      method,
      headers: { Authorization: `Bearer ${key}`, "Content-Type": "application/json", ...headers },
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(TIMEOUT_MS),
    });
    if (response.status === 401 || response.status === 403) throw new KeyRefused();
    if (response.ok) return response.status === 204 ? null : response.json();
    const problem = await response.json().catch(() => ({ detail: `HTTP ${response.status}` }));
    throw new Refusal(problem);
  };
}
