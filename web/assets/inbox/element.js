import { h } from "../common/dom.js";
import { Client, fetchToken } from "../common/client.js";
import { Inbox } from "./inbox.js";
import { Panel } from "./panel.js";
import { fetchPhrases, Phrases } from "../common/phrases.js";
import { icon } from "../common/pictures.js";
import { backOff } from "./stream.js";
import { styles } from "./styles.js";

/** Unless the page says otherwise, the API is where this script came from. */
const OWN_SERVER = new URL("../..", import.meta.url).href;
const CLOCK_TICK_MS = 30_000;

/** @typedef {() => string | Promise<string>} TokenSource */

/** The `<tidings-inbox>` element: a bell and its panel. See docs/inbox-component.md. */
export class TidingsInbox extends HTMLElement {
  static observedAttributes = ["server", "token", "token-url", "lang"];

  #root = this.attachShadow({ mode: "open" });
  /** @type {TokenSource | null} */
  #getToken = null;
  /** @type {AbortController | null} */
  #session = null;
  #restartQueued = false;

  constructor() {
    super();
    this.#root.adoptedStyleSheets = [styles];
    // A page may set the property before this script has loaded, which hides the accessor.
    const early = Object.getOwnPropertyDescriptor(this, "getToken");
    if (early) {
      Reflect.deleteProperty(this, "getToken");
      this.getToken = early.value;
    }
  }

  get getToken() {
    return this.#getToken;
  }

  /** @param {TokenSource | null} source Called for the first token and for each renewal. */
  set getToken(source) {
    this.#getToken = source;
    this.#restart();
  }

  connectedCallback() {
    this.#restart();
  }

  disconnectedCallback() {
    this.#restart();
  }

  attributeChangedCallback() {
    this.#restart();
  }

  /** Waits for the running script to finish, so that setting three attributes starts one session. */
  #restart() {
    if (this.#restartQueued) return;
    this.#restartQueued = true;
    queueMicrotask(() => {
      this.#restartQueued = false;
      this.#session?.abort();
      this.#root.replaceChildren();
      const source = this.#tokenSource();
      if (this.isConnected && source) this.#start(source);
    });
  }

  /** @returns {TokenSource | null} */
  #tokenSource() {
    const url = this.getAttribute("token-url");
    const token = this.getAttribute("token");
    if (this.#getToken) return this.#getToken;
    if (url) return () => fetchToken(url);
    return token ? () => token : null;
  }

  /** @param {TokenSource} source */
  async #start(source) {
    const session = (this.#session = new AbortController());
    const { signal } = session;
    const lang = this.closest("[lang]")?.getAttribute("lang") || navigator.language;
    const client = new Client(this.getAttribute("server") || OWN_SERVER, source);

    client.addEventListener("userchange", () => this.#restart(), { signal });
    // A page that is left or frozen cannot read its stream, so it hands it on. Either may come back alive.
    for (const [leaving, returning] of [["pagehide", "pageshow"], ["freeze", "resume"]]) {
      const leave = () => {
        session.abort();
        addEventListener(returning, () => this.#restart(), { once: true, capture: true });
      };
      addEventListener(leaving, leave, { signal, capture: true });
    }

    const phrases = await fetchPhrases(client, lang);
    if (signal.aborted) return;
    const inbox = new Inbox(client, phrases?.lang ?? lang);
    for (const name of ["summary", "notification", "error"]) {
      inbox.addEventListener(name, (event) => this.#fire(name, /** @type {CustomEvent} */ (event).detail), { signal });
    }
    this.#mount(inbox, phrases ?? new Phrases(), signal);
    inbox.run(signal);
    if (!phrases) this.#retryPhrases(client, lang, signal);
  }

  /**
   * Starts again once the phrases have come, but not while somebody is using the panel.
   * @param {Client} client
   * @param {string} lang
   * @param {AbortSignal} signal
   */
  async #retryPhrases(client, lang, signal) {
    for (let failures = 1; ; failures++) {
      await backOff(failures, signal);
      if (signal.aborted) return;
      if (await fetchPhrases(client, lang)) break;
    }
    if (signal.aborted) return;
    const openPanel = this.#root.querySelector(":popover-open");
    if (openPanel) openPanel.addEventListener("toggle", () => this.#restart(), { signal });
    else this.#restart();
  }

  /**
   * @param {Inbox} inbox
   * @param {Phrases} phrases
   * @param {AbortSignal} signal
   */
  #mount(inbox, phrases, signal) {
    const panel = new Panel(inbox, phrases, (item) => this.#fire("open", item));
    const badge = h("span", { class: "badge", part: "badge", "aria-hidden": "true" });
    const bell = h("button", { class: "bell", part: "bell", popovertarget: "panel", "aria-haspopup": "dialog" }, icon("bell"), badge);
    const spoken = h("span", { class: "spoken", role: "status" });
    this.#root.append(h("div", { lang: phrases.lang }, bell, panel.element, spoken));

    const draw = () => {
      const unseen = inbox.summary?.unseen ?? 0;
      badge.textContent = unseen ? String(unseen) : "";
      bell.ariaLabel = unseen ? phrases.text("newNotifications", { count: unseen }) : phrases.text("notifications");
      if (panel.isOpen) panel.draw();
    };
    const place = () => {
      const { bottom, right } = bell.getBoundingClientRect();
      panel.element.style.setProperty("--bell-bottom", `${bottom}px`);
      panel.element.style.setProperty("--bell-right", `${right}px`);
    };
    /** @param {Event} event */
    const ring = (event) => {
      spoken.textContent = /** @type {CustomEvent} */ (event).detail.text;
      bell.classList.add("ringing");
    };

    draw();
    inbox.addEventListener("change", draw, { signal });
    inbox.addEventListener("notification", ring, { signal });
    bell.addEventListener("animationend", () => bell.classList.remove("ringing"));
    panel.element.addEventListener("beforetoggle", ({ newState }) => {
      if (newState === "open") place();
      // The browser's own return of the focus does not reach into a shadow root.
      else if (panel.element.matches(":focus-within")) bell.focus({ preventScroll: true });
    });
    for (const name of ["resize", "scroll"]) addEventListener(name, () => panel.isOpen && place(), { signal, passive: true });
    const clock = setInterval(draw, CLOCK_TICK_MS);
    signal.addEventListener("abort", () => clearInterval(clock));
  }

  /**
   * @param {string} name
   * @param {unknown} detail
   * @returns {boolean} False if a listener called preventDefault.
   */
  #fire(name, detail) {
    return this.dispatchEvent(new CustomEvent(`tidings-${name}`, { detail, bubbles: true, composed: true, cancelable: name === "open" }));
  }
}
