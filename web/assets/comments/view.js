import { fill, h } from "../common/dom.js";
import { embed, patch } from "../common/patch.js";
import { Drafts } from "./drafts.js";
import { DraftForm } from "./form.js";
import { layout } from "./layout.js";
/** @import { Phrases } from "../common/phrases.js" */
/** @import { Comment } from "../common/types.js" */
/** @import { Draft, DraftKind } from "./drafts.js" */
/** @import { CommentList } from "./list.js" */
/** @import { Thread } from "./thread.js" */

/** @typedef {{comment: (id: string) => string | null, user: (id: string) => string | null}} Links */

/** What the reader is doing in a thread: the open forms, the focus, and the last failure. `layout` draws it. */
export class ThreadView {
  /** @type {string | null} The comment that a link has led to. */
  targetId = null;
  /** @type {string | null} The comment whose deletion awaits a yes or no. */
  deletingId = null;
  /** @type {Set<string>} */
  reportedIds = new Set();
  drafts = new Drafts();

  /** @type {{place: string, text: string} | null} */
  #problem = null;
  /** @type {WeakMap<Draft, DraftForm>} */
  #forms = new WeakMap();
  #content = h("div", { class: "content-area", tabindex: -1 });
  #spoken = h("p", { class: "spoken", role: "status" });

  /**
   * @param {Thread} thread
   * @param {Phrases} phrases
   * @param {Links} links
   */
  constructor(thread, phrases, links) {
    this.thread = thread;
    this.phrases = phrases;
    this.links = links;
    thread.addEventListener("open", () => {
      this.drafts.restore(`tidings drafts ${thread.key}`);
      this.drafts.open({ kind: "comment", commentId: null, name: "", text: "" });
    });
    this.element = h("div", { class: "thread themed", part: "thread", lang: phrases.lang }, this.#content, this.#spoken);
  }

  draw() {
    patch(this.#content, layout(this));
  }

  /**
   * Scrolls to a comment and marks it.
   * @param {string | null} id Null takes the mark away.
   */
  async reveal(id) {
    this.targetId = id;
    if (!id) {
      this.draw();
      return;
    }
    await this.attempt("thread", () => this.thread.include(id));
    if (id !== this.targetId) return;
    const target = this.#find(`#comment-${id}`) ?? this.#find(".heading");
    target?.scrollIntoView({ block: "center" });
    target?.focus({ preventScroll: true });
  }

  /**
   * Does what the user asked for. If that fails, the reason is shown at the place where they asked.
   * @param {string} place As given to `problemAt`.
   * @param {() => Promise<unknown>} work
   * @returns {Promise<boolean>} Whether it succeeded.
   */
  async attempt(place, work) {
    try {
      await work();
      this.#problem = null;
      return true;
    } catch (error) {
      this.#problem = { place, text: this.phrases.explain(error) };
      return false;
    } finally {
      this.draw();
    }
  }

  /** @param {string} place */
  problemAt(place) {
    return this.#problem?.place === place && h("p", { class: "problem", role: "alert" }, this.#problem.text);
  }

  /**
   * Reads another page, and moves the focus on to its first comment, since the button may go.
   * @param {CommentList} list
   * @param {"prevCursor" | "nextCursor"} side
   * @param {string} place
   */
  async showMore(list, side, place) {
    const known = new Set(list.comments.map(({ id }) => id));
    await this.attempt(place, () => this.thread.showMore(list, side));
    const first = list.comments.find(({ id }) => !known.has(id));
    const isTyping = this.#find("textarea:focus");
    if (first && !isTyping) this.#find(`#comment-${first.id}`)?.focus({ preventScroll: true });
  }

  /** @param {Comment} comment */
  askToDelete({ id }) {
    this.deletingId = id;
    this.draw();
    this.#focusButton(id, "keep");
  }

  /** @param {Comment} comment */
  keep({ id }) {
    this.deletingId = null;
    this.#focusButton(id, "delete");
    this.draw();
  }

  /**
   * @param {DraftKind} kind
   * @param {Comment} comment
   */
  openForm(kind, { id, author, content }) {
    const name = author ? this.phrases.nameOf(author) : "";
    const draft = this.drafts.open({ kind, commentId: id, name, text: kind === "edit" ? content : "" });
    this.draw();
    this.#form(draft).focus();
  }

  /**
   * @param {DraftKind} kind
   * @param {string | null} commentId
   * @returns {Node | null} Null unless that form is open.
   */
  formFor(kind, commentId) {
    const draft = this.drafts.find(kind, commentId);
    return draft ? embed(this.#form(draft).element) : null;
  }

  /** The forms with text whose comment is not shown, because it is on another page or has been deleted. */
  strayForms() {
    const shown = new Set(this.thread.comments.filter(({ author }) => author).map(({ id }) => id));
    const strays = this.drafts.all.filter(({ commentId, text }) => commentId && text && !shown.has(commentId));
    return strays.map((draft) => embed(this.#form(draft).element));
  }

  /** @param {Draft} draft */
  #form(draft) {
    const { thread, drafts, phrases } = this;
    const form = this.#forms.get(draft) ?? new DraftForm(draft, { thread, drafts, phrases, send: () => this.#send(draft), close: () => this.#closeForm(draft) });
    this.#forms.set(draft, form);
    return form;
  }

  /** @param {Draft} draft */
  async #send(draft) {
    const { kind, commentId, text, idempotencyKey } = draft;
    fill(this.#spoken);
    if (commentId && kind === "edit") {
      await this.thread.edit(commentId, text);
    } else if (commentId && kind === "report") {
      await this.thread.report(commentId, text);
      this.reportedIds.add(commentId);
    } else {
      const { id, state } = await this.thread.add(text, commentId, idempotencyKey);
      fill(this.#spoken, this.phrases.text(state === "visible" ? "comments.posted" : "comments.pending"));
      this.#keepInSight(draft, id);
    }
    if (commentId) this.#closeForm(draft);
  }

  /**
   * A new comment pushes its form down, and a reply may land far from the comment that it answers.
   * @param {Draft} draft
   * @param {string} newId
   */
  #keepInSight(draft, newId) {
    const element = draft.commentId ? this.#find(`#comment-${newId}`) : this.#form(draft).element;
    element?.scrollIntoView({ block: "nearest" });
  }

  /**
   * Hands the focus back to the button that opened the form.
   * @param {Draft} draft
   */
  #closeForm(draft) {
    if (this.#form(draft).element.querySelector(":focus")) this.#focusButton(draft.commentId, draft.kind);
    this.drafts.discard(draft);
    this.draw();
  }

  /**
   * @param {string | null} commentId
   * @param {string} name
   */
  #focusButton(commentId, name) {
    this.#find(`#comment-${commentId} [name=${name}]`)?.focus({ preventScroll: name !== "keep" });
  }

  /** @param {string} selector */
  #find(selector) {
    return /** @type {HTMLElement | null} */ (this.#content.querySelector(selector));
  }
}
