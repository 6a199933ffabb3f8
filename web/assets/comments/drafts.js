/** @typedef {"comment" | "reply" | "edit" | "report"} DraftKind */

/**
 * The text of one open form.
 * @typedef {object} Draft
 * @property {DraftKind} kind
 * @property {string | null} commentId The comment that it answers, edits or reports.
 * @property {string} name That comment's author.
 * @property {string} text
 * @property {string} idempotencyKey Kept until the text is posted, so that no retry can post it twice.
 */

/**
 * One user's drafts on one post. They are kept in sessionStorage: that lasts over a reload, is not
 * overwritten by another tab, and is not left behind on a shared computer.
 */
export class Drafts {
  #storageKey = "";
  /** @type {Draft[]} */
  all = [];

  /**
   * Reads the stored drafts. Call it first, once it is known whose they are.
   * @param {string} storageKey
   */
  restore(storageKey) {
    this.#storageKey = storageKey;
    try {
      this.all = JSON.parse(sessionStorage.getItem(storageKey) ?? "[]");
    } catch {
      // Where the browser forbids storage, drafts last until the page is left.
    }
  }

  /**
   * @param {DraftKind} kind
   * @param {string | null} commentId
   */
  find(kind, commentId) {
    return this.all.find((draft) => draft.kind === kind && draft.commentId === commentId);
  }

  /**
   * Returns the draft for a form, and starts one if there is none.
   * @param {Omit<Draft, "idempotencyKey">} start
   */
  open(start) {
    const existing = this.find(start.kind, start.commentId);
    if (existing) return existing;
    const draft = { ...start, idempotencyKey: newIdempotencyKey() };
    this.all.push(draft);
    return draft;
  }

  /**
   * @param {Draft} draft
   * @param {Partial<Draft>} changes
   */
  update(draft, changes) {
    Object.assign(draft, changes);
    this.#save();
  }

  /** @param {Draft} draft */
  discard(draft) {
    this.all = this.all.filter((other) => other !== draft);
    this.#save();
  }

  #save() {
    const written = this.all.filter(({ text }) => text);
    try {
      if (written.length > 0) sessionStorage.setItem(this.#storageKey, JSON.stringify(written));
      else sessionStorage.removeItem(this.#storageKey);
    } catch {
      // Storage is forbidden or full, so these drafts last until the page is left.
    }
  }
}

/** Sites on plain HTTP do not have `crypto.randomUUID`. */
export function newIdempotencyKey() {
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
