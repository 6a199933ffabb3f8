import { oneAtATime } from "../common/clicks.js";
import { fill, h } from "../common/dom.js";
import { RequestError } from "../common/request.js";
import { newIdempotencyKey } from "./drafts.js";
import { MentionSuggestions } from "./mentions.js";
/** @import { PhraseKey, Phrases } from "../common/phrases.js" */
/** @import { Draft, DraftKind, Drafts } from "./drafts.js" */
/** @import { Thread } from "./thread.js" */

/** @type {Record<DraftKind, {label: PhraseKey, button: PhraseKey, limit: number}>} The limits are the API's, in code points. */
const KINDS = {
  comment: { label: "comments.write", button: "comments.send", limit: 10_000 },
  reply: { label: "comments.replyTo", button: "comments.reply", limit: 10_000 },
  edit: { label: "comments.editYours", button: "comments.save", limit: 10_000 },
  report: { label: "comments.reportReason", button: "comments.report", limit: 500 },
};

/**
 * @typedef {object} FormContext
 * @property {Thread} thread
 * @property {Drafts} drafts
 * @property {Phrases} phrases
 * @property {(draft: Draft) => Promise<void>} send
 * @property {(draft: Draft) => void} close
 */

/** The form in which one draft is written. It is built once, so no redraw can disturb the typing. */
export class DraftForm {
  #draft;
  #context;
  #field;
  #problem;

  /**
   * @param {Draft} draft
   * @param {FormContext} context
   */
  constructor(draft, context) {
    this.#draft = draft;
    this.#context = context;
    const { phrases, thread, close } = context;
    const { kind, commentId, name } = draft;
    const id = `${kind}-${commentId ?? "new"}`;
    const takesMentions = kind !== "report";
    const sendOnce = oneAtATime(() => this.#send());

    this.#problem = h("p", { class: "problem", id: `${id}-problem`, role: "alert" });
    this.#field = h("textarea", {
      id,
      dir: "auto",
      rows: 2,
      placeholder: takesMentions && phrases.text("comments.placeholder"),
      "aria-describedby": this.#problem.id,
      oninput: () => this.#onInput(),
      onkeydown: (key) => key.key === "Enter" && (key.ctrlKey || key.metaKey) && submit.click(),
    });
    this.#field.value = draft.text;
    const submit = h("button", { class: "primary", name: "send", onclick: sendOnce }, phrases.text(KINDS[kind].button));
    this.element = h(
      "div",
      { class: "form", "data-kind": kind },
      h("label", { for: id }, phrases.text(KINDS[kind].label, kind === "reply" || kind === "report" ? { name } : {})),
      h("div", { class: "field" }, this.#field, takesMentions && new MentionSuggestions(this.#field, () => thread.people, phrases).element),
      h(
        "div",
        { class: "buttons" },
        this.#problem,
        kind !== "comment" && h("button", { class: "quiet", name: "cancel", onclick: () => close(draft) }, phrases.text("comments.cancel")),
        submit,
      ),
    );
    this.#showProblem(this.#lengthProblem());
  }

  focus() {
    this.#field.focus();
  }

  #onInput() {
    this.#context.drafts.update(this.#draft, { text: this.#field.value });
    this.#showProblem(this.#lengthProblem());
  }

  async #send() {
    const { phrases, drafts, send } = this.#context;
    const problem = this.#draft.text.trim() ? this.#lengthProblem() : phrases.text("comments.empty");
    this.#showProblem(problem);
    if (problem) return;

    this.#field.readOnly = true; // What was typed meanwhile would be wiped with the rest.
    try {
      await send(this.#draft);
      drafts.update(this.#draft, { text: "", idempotencyKey: newIdempotencyKey() });
      this.#field.value = "";
    } catch (error) {
      this.#onFailure(error);
    }
    this.#field.readOnly = false;
  }

  /** @param {unknown} error */
  #onFailure(error) {
    const { phrases, drafts, thread } = this.#context;
    const failure = error instanceof RequestError ? error : null;
    if (failure?.code === "idempotency_key_reused") {
      // An earlier try got through though its answer was lost, and the text has been changed since.
      drafts.update(this.#draft, { idempotencyKey: newIdempotencyKey() });
      this.#showProblem(phrases.text("comments.alreadyPosted"));
      thread.refresh();
    } else if (failure?.mayHaveSucceeded) {
      this.#showProblem(`${phrases.explain(error)} ${phrases.text("comments.safeToRetry")}`);
    } else {
      this.#showProblem(phrases.explain(error));
    }
  }

  #lengthProblem() {
    const { phrases } = this.#context;
    const { limit } = KINDS[this.#draft.kind];
    const { length } = [...this.#draft.text];
    if (length <= limit) return "";
    return phrases.text("comments.tooLong", { length: length.toLocaleString(phrases.lang), limit: limit.toLocaleString(phrases.lang) });
  }

  /** @param {string} text */
  #showProblem(text) {
    if (text !== this.#problem.textContent) fill(this.#problem, text || null);
  }
}
