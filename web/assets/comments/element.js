import { webUrl } from "../common/dom.js";
import { onClockTick, TidingsElement } from "../common/element.js";
import { ORDERS } from "./layout.js";
import { styles } from "./styles.js";
import { Thread } from "./thread.js";
import { ThreadView } from "./view.js";
/** @import { Session } from "../common/element.js" */

const ID = /^[1-9]\d*$/;

/** The `<tidings-comments>` element: one post's comments. See docs/comments-component.md. */
export class TidingsComments extends TidingsElement {
  static observedAttributes = [...TidingsElement.observedAttributes, "post", "order", "comment", "comment-url", "user-url"];

  /** @type {ThreadView | null} Null while no session runs. */
  #view = null;

  constructor() {
    super(styles);
  }

  /** Reads the comments again. Open pages, drafts and the focus stay as they are. */
  async refresh() {
    await this.#view?.thread.refresh();
  }

  /** @type {TidingsElement["attributeChangedCallback"]} */
  attributeChangedCallback(name, before, value) {
    if (name === "comment") this.#followLink(); // Setting it to the same comment scrolls there again.
    else super.attributeChangedCallback(name, before, value);
  }

  /** @param {Session} session */
  start({ root, client, phrases, signal }) {
    const postId = this.getAttribute("post");
    if (postId === null) return;
    const thread = new Thread(client, encodeURIComponent(postId), ORDERS.find((order) => order === this.getAttribute("order")) ?? "oldest");
    const view = new ThreadView(thread, phrases, {
      comment: (id) => this.#link("comment-url", "{commentId}", id) ?? new URL(`#comment-${id}`, location.href).href,
      user: (id) => this.#link("user-url", "{userId}", id),
    });
    this.#view = view;
    signal.addEventListener("abort", () => (this.#view = null));
    root.append(view.element);

    thread.addEventListener("open", () => this.#followLink(), { signal });
    thread.addEventListener("change", () => view.draw(), { signal });
    for (const name of ["post", "error"]) {
      thread.addEventListener(name, (event) => this.fire(name, /** @type {CustomEvent} */ (event).detail), { signal });
    }
    // The bell on the same page is the first to hear of a reply or a like.
    document.addEventListener("tidings-notification", (event) => /** @type {CustomEvent} */ (event).detail.postId === postId && thread.refresh(), { signal });
    document.addEventListener("visibilitychange", () => document.hidden || thread.refresh(), { signal });
    addEventListener("online", () => thread.refresh(), { signal });
    addEventListener("hashchange", () => this.hasAttribute("comment") || this.#followLink(), { signal });
    onClockTick(() => view.draw(), signal);
    view.draw();
    thread.refresh();
  }

  /** Goes to the comment that the attribute names, or else the page's address. */
  #followLink() {
    const id = this.getAttribute("comment") ?? location.hash.match(/^#comment-(.*)/)?.[1] ?? "";
    if (this.#view?.thread.post) this.#view.reveal(ID.test(id) ? id : null);
  }

  /**
   * @param {string} attribute Holds a template for an address.
   * @param {string} placeholder
   * @param {string} id
   */
  #link(attribute, placeholder, id) {
    return webUrl(this.getAttribute(attribute)?.replaceAll(placeholder, id));
  }
}
