import { fill, h } from "../common/dom.js";
/** @import { Inbox } from "./inbox.js" */
/** @import { FilterName, Phrases } from "../common/phrases.js" */
/** @import { Filter } from "../common/types.js" */

/** @type {(Filter & {name: FilterName})[]} */
const BUILT_IN_FILTERS = [
  { name: "all" },
  { name: "unread", unread: true },
  { name: "replies", types: ["reply", "comment"] },
  { name: "mention", types: ["mention"] },
  { name: "like", types: ["like"] },
  { name: "follow", types: ["follow"] },
  { name: "news", types: ["post", "announcement"] },
];

/** The buttons that choose what is listed. Each type that no built-in filter covers gets its own. */
export class Filters {
  #inbox;
  #builtIn;
  /** @type {Chip[]} */
  #declared = [];
  /** @type {Inbox["types"] | null} The types that the chips were made for. */
  #types = null;

  /**
   * @param {Inbox} inbox
   * @param {Phrases} phrases
   */
  constructor(inbox, phrases) {
    this.#inbox = inbox;
    this.#builtIn = BUILT_IN_FILTERS.map((filter) => new Chip(inbox, filter, phrases.text(`filters.${filter.name}`)));
    this.element = h("div", { class: "filters", role: "group", "aria-label": phrases.text("filterBy") }, this.#builtIn.map((chip) => chip.element));
  }

  draw() {
    if (this.#types !== this.#inbox.types) this.#replaceDeclared();
    for (const chip of [...this.#builtIn, ...this.#declared]) chip.draw();
  }

  /** Leaves the built-in chips in place, since one of them may have the focus. */
  #replaceDeclared() {
    this.#types = this.#inbox.types;
    for (const chip of this.#declared) chip.element.remove();
    this.#declared = this.#types
      .filter(({ name }) => !BUILT_IN_FILTERS.some(({ types }) => types?.includes(name)))
      .map(({ name, label }) => new Chip(this.#inbox, { name: `type:${name}`, types: [name] }, label));
    this.element.append(...this.#declared.map((chip) => chip.element));
  }
}

/** One filter's button, with its number of unread items. */
class Chip {
  #inbox;
  #filter;
  #count = h("span", { class: "count" });

  /**
   * @param {Inbox} inbox
   * @param {Filter} filter
   * @param {string} label
   */
  constructor(inbox, filter, label) {
    this.#inbox = inbox;
    this.#filter = filter;
    this.element = h("button", { class: "chip", name: filter.name, onclick: () => inbox.setFilter(filter) }, label, this.#count);
  }

  draw() {
    const { name } = this.#filter;
    const unread = name === "all" ? 0 : this.#inbox.unreadIn(this.#filter);
    this.element.ariaPressed = String(name === this.#inbox.filter.name);
    fill(this.#count, unread > 0 && unread);
  }
}
