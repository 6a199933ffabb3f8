import { h } from "../common/dom.js";
import { patch } from "../common/patch.js";
import { avatar } from "../common/pictures.js";
/** @import { Phrases } from "../common/phrases.js" */
/** @import { Actor } from "../common/types.js" */

const MOST_SUGGESTIONS = 6;

/** An @ and the start of a name, just before the caret. The @ of an email address does not count. */
const UNFINISHED_MENTION = /(?<![\w.])[@＠]([^\s@＠]*)$/;

/** The list of people that opens under a text field when its user types "@". */
export class MentionSuggestions {
  #field;
  #people;
  #phrases;
  /** @type {Actor[]} */
  #matches = [];
  #selected = 0;

  /**
   * @param {HTMLTextAreaElement} field It must have an id.
   * @param {() => Actor[]} people
   * @param {Phrases} phrases
   */
  constructor(field, people, phrases) {
    this.#field = field;
    this.#people = people;
    this.#phrases = phrases;
    this.element = h("ul", {
      class: "suggestions",
      id: `${field.id}-people`,
      role: "listbox",
      "aria-label": phrases.text("comments.people"),
      hidden: true,
      onmousedown: (event) => event.preventDefault(), // The field keeps the focus.
    });
    field.setAttribute("aria-autocomplete", "list");
    field.setAttribute("aria-controls", this.element.id);
    field.addEventListener("input", () => this.#suggest());
    field.addEventListener("keydown", (event) => this.#onKey(event));
    for (const name of ["blur", "click"]) field.addEventListener(name, () => this.#show([]));
  }

  #unfinishedMention() {
    return UNFINISHED_MENTION.exec(this.#field.value.slice(0, this.#field.selectionStart));
  }

  #suggest() {
    const typed = this.#unfinishedMention()?.[1].toLowerCase();
    if (typed === undefined) {
      this.#show([]);
      return;
    }
    const matches = this.#people().filter(({ username, displayName }) => [username, displayName].some((name) => name?.toLowerCase().includes(typed)));
    this.#show(matches.slice(0, MOST_SUGGESTIONS));
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const count = this.#matches.length;
    // While Chinese is being typed, these keys belong to the input method.
    if (count === 0 || event.isComposing || event.ctrlKey || event.metaKey || event.shiftKey) return;
    switch (event.key) {
      case "ArrowDown":
        this.#show(this.#matches, (this.#selected + 1) % count);
        break;
      case "ArrowUp":
        this.#show(this.#matches, (this.#selected + count - 1) % count);
        break;
      case "Enter":
      case "Tab":
        this.#choose(this.#matches[this.#selected]);
        break;
      case "Escape":
        this.#show([]);
        break;
      default:
        if (["ArrowLeft", "ArrowRight", "Home", "End"].includes(event.key)) this.#show([]);
        return;
    }
    event.preventDefault();
  }

  /** @param {Actor} person */
  #choose(person) {
    const mention = this.#unfinishedMention();
    if (mention) this.#field.setRangeText(`@${person.username} `, mention.index, this.#field.selectionStart, "end");
    this.#field.dispatchEvent(new Event("input"));
  }

  /**
   * @param {Actor[]} matches
   * @param {number} [selected]
   */
  #show(matches, selected = 0) {
    if (matches.length === 0 && this.#matches.length === 0) return;
    this.#matches = matches;
    this.#selected = selected;
    const options = matches.map((person, index) =>
      h(
        "li",
        { id: `${this.element.id}-${person.id}`, role: "option", "aria-selected": String(index === selected), onclick: () => this.#choose(person) },
        avatar(person),
        h("b", {}, this.#phrases.nameOf(person)),
        h("span", { class: "username" }, `@${person.username}`),
      ),
    );
    patch(this.element, options);
    this.element.hidden = matches.length === 0;
    this.element.scrollIntoView({ block: "nearest" });
    if (options[selected]) this.#field.setAttribute("aria-activedescendant", options[selected].id);
    else this.#field.removeAttribute("aria-activedescendant");
  }
}
