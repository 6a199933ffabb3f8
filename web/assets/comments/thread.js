import { nullIfNotFound, RequestError } from "../common/request.js";
import { CommentList } from "./list.js";
/** @import { Client } from "../common/client.js" */
/** @import { Actor, Comment, Post } from "../common/types.js" */
/** @import { Order } from "./list.js" */

/**
 * One post's comments, as far as they have been read, with no DOM. Its methods reject when a request fails.
 *
 * It fires "open" when it has first been read, "change" when there is something new to draw, and after
 * each refresh "post" or "error" with the value as `detail`.
 */
export class Thread extends EventTarget {
  /** @type {Post | null} Null until the first read, and again if the post goes. */
  post = null;
  /** @type {string | null} The reader's id, or null for a visitor. */
  userId = null;
  /** Names the server, the reader and the post. Empty until "open". */
  key = "";
  /** @type {unknown} Why the last refresh failed, or null. */
  failure = null;

  #client;
  #postId;
  /** @type {Actor | null} */
  #postAuthor = null;
  /** @type {Map<string, CommentList>} By the id of their top-level comment. */
  #replies = new Map();
  #queue = Promise.resolve();
  /** @type {Promise<void> | null} */
  #waitingRefresh = null;

  /**
   * @param {Client} client
   * @param {string} postId
   * @param {Order} order
   */
  constructor(client, postId, order) {
    super();
    this.#client = client;
    this.#postId = postId;
    this.topLevel = this.#newTopLevel(order);
  }

  /** Every comment that is shown, replies included. */
  get comments() {
    return this.topLevel.comments.flatMap((comment) => [comment, ...this.repliesTo(comment.id).comments]);
  }

  /** Those who have a part in the thread and can be mentioned, other than the reader. */
  get people() {
    const all = [this.#postAuthor, ...this.comments.flatMap(({ author, replyTo, mentions }) => [author, replyTo, ...mentions])];
    const others = all.flatMap((person) => (person?.username && person.id !== this.userId ? person : []));
    return [...new Map(others.map((person) => [person.id, person])).values()];
  }

  /** @param {string} id A top-level comment. */
  repliesTo(id) {
    const list = this.#replies.get(id) ?? new CommentList(this.#client, `/comments/${id}/replies`, "oldest");
    this.#replies.set(id, list);
    return list;
  }

  /**
   * Reads the post and all that is open again. It never rejects, and sets `failure` instead. A burst of
   * calls costs one more read.
   */
  refresh() {
    this.#waitingRefresh ??= this.#update(async () => {
      this.#waitingRefresh = null;
      try {
        await this.#readAll();
        this.failure = null;
        this.#fire("post", this.post);
      } catch (error) {
        this.failure = error;
        this.#fire("error", error);
      }
    });
    return this.#waitingRefresh;
  }

  /** @param {Order} order */
  sort(order) {
    return this.#update(async () => {
      const sorted = this.#newTopLevel(order);
      await sorted.open();
      this.topLevel = sorted;
    });
  }

  /**
   * @param {CommentList} list
   * @param {"prevCursor" | "nextCursor"} side
   */
  showMore(list, side) {
    return this.#update(() => (list.isOpen ? list.extend(side) : list.open()));
  }

  /**
   * Reads the pages that hold a comment, unless it is shown already.
   * @param {string} id
   */
  async include(id) {
    /** @type {Comment} */
    const comment = await this.#client.get(`/comments/${id}`);
    if (comment.postId !== this.#postId) throw new RequestError("notFound", { status: 404, code: "comment_not_found" });
    const rootId = comment.rootId ?? id;
    await this.#update(async () => {
      if (!this.topLevel.has(rootId)) await this.topLevel.open(rootId);
      this.#previewReplies();
      const replies = this.repliesTo(rootId);
      if (comment.rootId && !replies.has(id)) await replies.open(id);
    });
  }

  /**
   * @param {string} content
   * @param {string | null} parentId
   * @param {string} idempotencyKey
   */
  async add(content, parentId, idempotencyKey) {
    const body = { content, parentId: parentId ?? undefined };
    /** @type {Comment} */
    const comment = await this.#client.send("POST", `/posts/${this.#postId}/comments`, body, { "Idempotency-Key": idempotencyKey });
    await this.#update(() => this.#listOf(comment).add(comment));
    this.refresh();
    return comment;
  }

  /**
   * @param {string} id
   * @param {string} content
   */
  async edit(id, content) {
    await this.#apply(id, await this.#client.send("PATCH", `/comments/${id}`, { content }));
    this.refresh(); // An edit can send a comment back for review, which changes the counts.
  }

  /** @param {Comment} comment */
  async delete(comment) {
    // It is gone already if the answer to an earlier try was lost.
    await this.#client.send("DELETE", `/comments/${comment.id}`).catch(nullIfNotFound);
    const hasReplies = !comment.rootId && this.repliesTo(comment.id).comments.length > 0;
    if (hasReplies) await this.#apply(comment.id, { deleted: true, author: null, content: "" });
    else await this.#update(() => this.#listOf(comment).remove(comment.id));
    this.refresh();
  }

  /** @param {Comment} comment */
  async toggleLike({ id, liked }) {
    const state = await this.#client.send(liked ? "DELETE" : "PUT", `/comments/${id}/like`);
    await this.#apply(id, { liked: state.liked, likeCount: state.likeCount });
  }

  /**
   * @param {string} id
   * @param {string} reason
   */
  async report(id, reason) {
    await this.#client.send("POST", `/comments/${id}/reports`, { reason });
  }

  async #readAll() {
    this.userId = await this.#client.userId();
    const account = await this.#client.accountKey();
    /** @type {Post} */
    const post = await this.#client.get(`/posts/${this.#postId}`).catch((error) => {
      if (error.kind === "notFound") this.post = null; // It was deleted, hidden or made private.
      throw error;
    });
    await (this.topLevel.isOpen ? this.topLevel.refresh() : this.topLevel.open());
    const openReplies = this.topLevel.comments.map(({ id }) => this.repliesTo(id)).filter(({ isOpen }) => isOpen);
    await Promise.all(openReplies.map((list) => list.refresh().catch(nullIfNotFound)));
    this.post = post;
    if (this.key) return;

    this.key = `${account} ${post.id}`;
    this.#fire("open");
    if (this.userId && post.authorId) this.#learnAuthor(post.authorId);
  }

  /**
   * The author is needed only as a suggestion after "@", so nothing waits for this or minds if it fails.
   * @param {string} id
   */
  async #learnAuthor(id) {
    this.#postAuthor = await this.#client.get(`/users/${id}`).catch(() => null);
  }

  /**
   * @param {string} id
   * @param {Partial<Comment>} changes
   */
  #apply(id, changes) {
    return this.#update(() => Object.assign(this.comments.find((comment) => comment.id === id) ?? {}, changes));
  }

  /**
   * Makes changes one at a time, so that a slow read cannot undo what the user did after it began.
   * @param {() => unknown} change
   */
  #update(change) {
    const done = this.#queue.then(async () => {
      await change();
      this.#previewReplies();
      this.#fire("change");
    });
    this.#queue = done.catch(() => {});
    return done;
  }

  /** Moves the replies that came with top-level comments to their own lists. */
  #previewReplies() {
    for (const comment of this.topLevel.comments) {
      if (comment.replies) this.repliesTo(comment.id).preview(comment.replies);
      delete comment.replies;
    }
  }

  /** @param {Comment} comment */
  #listOf({ rootId }) {
    return rootId ? this.repliesTo(rootId) : this.topLevel;
  }

  /** @param {Order} order */
  #newTopLevel(order) {
    return new CommentList(this.#client, `/posts/${this.#postId}/comments`, order);
  }

  /**
   * @param {string} name
   * @param {unknown} [detail]
   */
  #fire(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }
}
