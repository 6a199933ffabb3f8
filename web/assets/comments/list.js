/** @import { Client, Query } from "../common/client.js" */
/** @import { Comment, Page } from "../common/types.js" */

const PAGE_SIZE = 20;
const LARGEST_PAGE = 100;

/** @typedef {"oldest" | "newest" | "top"} Order */

/** The pages that have been read of a post's top-level comments, or of one comment's replies. */
export class CommentList {
  /** @type {string | null} */
  prevCursor = null;
  /** @type {string | null} */
  nextCursor = null;
  /** Until it is opened, a list of replies has only the first few, which come with their comment. */
  isOpen = false;

  #client;
  #path;
  /** @type {Comment[]} Consecutive in the server's order. */
  #items = [];
  /** @type {Comment[]} What the user has just written, whose place may be on a page that has not been read. */
  #added = [];

  /**
   * @param {Client} client
   * @param {string} path
   * @param {Order} order
   */
  constructor(client, path, order) {
    this.#client = client;
    this.#path = path;
    this.order = order;
  }

  /** The comments to show. In the order "top", likes can bring one comment onto two pages. */
  get comments() {
    const firstUnpinned = this.#items.findLastIndex(({ pinned }) => pinned) + 1;
    const all = this.order === "oldest" ? [...this.#items, ...this.#added] : this.#items.toSpliced(firstUnpinned, 0, ...this.#added.toReversed());
    return [...new Map(all.map((comment) => [comment.id, comment])).values()];
  }

  /** @param {string} id */
  has(id) {
    return this.comments.some((comment) => comment.id === id);
  }

  /** @param {Comment[]} firstReplies */
  preview(firstReplies) {
    if (!this.isOpen) this.#setItems(firstReplies);
  }

  /** @param {string} [around] A comment whose page to read, in place of the first. */
  async open(around) {
    this.#show(await this.#read({ around }));
    this.isOpen = true;
  }

  /** @param {"prevCursor" | "nextCursor"} side */
  async extend(side) {
    if (!this[side]) return;
    const page = await this.#read({ cursor: this[side] });
    this.#setItems(side === "prevCursor" ? [...page.items, ...this.#items] : [...this.#items, ...page.items]);
    this[side] = page[side] ?? null;
  }

  /** Reads the same stretch of the list again, so that nothing which the user has opened closes. */
  async refresh() {
    const known = new Set(this.#items.map(({ id }) => id));
    const lastId = this.#items.at(-1)?.id;
    // A list that has been read to its end also shows what has been added there.
    const wanted = Math.max(1, known.size + (this.nextCursor ? 0 : PAGE_SIZE));

    let page = await this.#readFirstAgain(Math.min(wanted, LARGEST_PAGE));
    const { prevCursor } = page;
    const items = [...page.items];
    // New comments may have pushed the last known ones further down.
    const knownOnesFollow = () => !items.some(({ id }) => id === lastId) && page.items.some(({ id }) => known.has(id));
    while (page.nextCursor && (items.length < wanted || knownOnesFollow())) {
      const missing = wanted - items.length;
      page = await this.#read({ cursor: page.nextCursor, limit: missing > 0 ? Math.min(missing, LARGEST_PAGE) : PAGE_SIZE });
      items.push(...page.items);
    }
    this.#show({ items, prevCursor, nextCursor: page.nextCursor });
  }

  /** @param {Comment} comment */
  add(comment) {
    if (!this.has(comment.id)) this.#added.push(comment);
  }

  /** @param {string} id */
  remove(id) {
    this.#items = this.#items.filter((comment) => comment.id !== id);
    this.#added = this.#added.filter((comment) => comment.id !== id);
  }

  /**
   * Reads from where the pages start. If that is in the middle of the list, the cursor that leads there
   * comes from the comment just before.
   * @param {number} limit
   */
  async #readFirstAgain(limit) {
    const before = this.prevCursor ? await this.#read({ cursor: this.prevCursor, limit: 1 }) : null;
    if (before?.items.length && !before.nextCursor) return before;
    return this.#read({ cursor: before?.nextCursor, limit });
  }

  /** @param {Page<Comment>} page */
  #show({ items, prevCursor, nextCursor }) {
    this.#setItems(items);
    this.prevCursor = prevCursor ?? null;
    this.nextCursor = nextCursor;
    if (!prevCursor && !nextCursor) this.#added = []; // The whole list is here, so any that it lacks are gone.
  }

  /** @param {Comment[]} items */
  #setItems(items) {
    this.#items = items;
    this.#added = this.#added.filter(({ id }) => !items.some((item) => item.id === id));
  }

  /**
   * @param {Query} query
   * @returns {Promise<Page<Comment>>}
   */
  #read(query) {
    return this.#client.get(this.#path, { order: this.order, limit: PAGE_SIZE, ...query });
  }
}
