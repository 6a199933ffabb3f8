import { guardClicks } from "./clicks.js";
import { Client, fetchToken } from "./client.js";
import { fetchPhrases, Phrases } from "./phrases.js";
import { backOff } from "./retry.js";
import { sharedStyles } from "./styles.js";
/** @import { TokenSource } from "./client.js" */

/** Unless the page says otherwise, the API is where this script came from. */
const OWN_SERVER = new URL("../..", import.meta.url).href;

/** How often "2 minutes ago" is brought up to date. */
const CLOCK_TICK_MS = 30_000;

/**
 * One run of an element, for one user, language and set of attributes.
 * @typedef {object} Session
 * @property {ShadowRoot} root Empty at the start.
 * @property {Client} client
 * @property {Phrases} phrases
 * @property {string} lang The language to ask the API for.
 * @property {AbortSignal} signal Aborts when the session ends.
 */

/**
 * What the components share: tokens, the language, and starting again when either changes. A subclass
 * implements `start`.
 */
export class TidingsElement extends HTMLElement {
  static observedAttributes = ["server", "token", "token-url", "lang"];

  #root = this.attachShadow({ mode: "open" });
  /** @type {TokenSource | null} */
  #getToken = null;
  /** @type {AbortController | null} */
  #session = null;
  #restartQueued = false;

  /** @param {CSSStyleSheet} styles */
  constructor(styles) {
    super();
    this.#root.adoptedStyleSheets = [sharedStyles, styles];
    guardClicks(this.#root);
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
    this.restart();
  }

  connectedCallback() {
    this.restart();
  }

  disconnectedCallback() {
    this.restart();
  }

  /** @type {(name: string, before: string | null, value: string | null) => void} */
  attributeChangedCallback(_name, before, value) {
    if (value !== before) this.restart();
  }

  /**
   * Draws the element, and keeps it current until the session ends.
   * @protected
   * @param {Session} session
   */
  start(session) {
    throw new Error(`${session.root.host.localName} must implement start`);
  }

  /**
   * Resolves when starting again would interrupt nobody.
   * @protected
   * @returns {Promise<void>}
   */
  async whenIdle() {
    while (this.#root.activeElement) await new Promise((resolve) => this.addEventListener("focusout", resolve, { once: true }));
  }

  /**
   * Waits for the running script to finish, so that setting three attributes starts one session.
   * @protected
   */
  restart() {
    if (this.#restartQueued) return;
    this.#restartQueued = true;
    queueMicrotask(() => {
      this.#restartQueued = false;
      this.stop();
      this.#root.replaceChildren();
      if (this.isConnected) this.#startSession();
    });
  }

  /**
   * Ends the session, and leaves what it drew.
   * @protected
   */
  stop() {
    this.#session?.abort();
  }

  /**
   * Fires `tidings-NAME`.
   * @protected
   * @param {string} name
   * @param {unknown} detail
   * @returns {boolean} False if a listener called preventDefault.
   */
  fire(name, detail, { cancelable = false } = {}) {
    return this.dispatchEvent(new CustomEvent(`tidings-${name}`, { detail, bubbles: true, composed: true, cancelable }));
  }

  /** @returns {TokenSource} */
  #tokenSource() {
    const url = this.getAttribute("token-url");
    const token = this.getAttribute("token");
    if (this.#getToken) return this.#getToken;
    return url ? () => fetchToken(url) : () => token;
  }

  async #startSession() {
    this.#session = new AbortController();
    const { signal } = this.#session;
    const lang = this.closest("[lang]")?.getAttribute("lang") || navigator.language;
    const client = new Client(this.getAttribute("server") || OWN_SERVER, this.#tokenSource());
    client.addEventListener("userchange", () => this.restart(), { signal });
    // Somebody who comes back to this tab may have signed in or out in another. If the check fails, so will the next request.
    document.addEventListener("visibilitychange", () => document.hidden || client.checkUser().catch(() => {}), { signal });

    const phrases = await fetchPhrases(client, lang);
    if (signal.aborted) return;
    this.start({ root: this.#root, client, phrases: phrases ?? new Phrases(), lang: phrases?.lang ?? lang, signal });
    if (!phrases) this.#retryPhrases(client, lang, signal);
  }

  /**
   * Starts again once the phrases have come.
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
    await this.whenIdle();
    if (!signal.aborted) this.restart();
  }
}

/**
 * Calls `draw` now and then, so that times such as "just now" stay true.
 * @param {() => void} draw
 * @param {AbortSignal} signal
 */
export function onClockTick(draw, signal) {
  const clock = setInterval(draw, CLOCK_TICK_MS);
  signal.addEventListener("abort", () => clearInterval(clock));
}
