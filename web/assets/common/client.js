import { request, RequestError } from "./request.js";

/** A token this close to its end is replaced before use. */
const EXPIRY_MARGIN_MS = 10_000;

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */
/** @typedef {{value: string, userId: string, expiresAt: number}} Token */

/**
 * Calls the API as one user, and keeps that user's token fresh. If the token
 * source starts to answer for somebody else, as after a sign-in in another tab,
 * the call fails and "userchange" is fired: one person's click is never sent as
 * another's.
 */
export class Client extends EventTarget {
  #base;
  #getToken;
  /** @type {Token | null} */
  #token = null;
  /** @type {Promise<Token> | null} */
  #renewal = null;

  /**
   * @param {string} server The address that /api/v1 is under.
   * @param {() => string | Promise<string>} getToken
   */
  constructor(server, getToken) {
    super();
    this.#base = `${new URL(server, document.baseURI).href.replace(/\/$/, "")}/api/v1`;
    this.#getToken = getToken;
  }

  /** Names the inbox, alike in every tab that shows it. */
  async inboxKey() {
    return `${this.#base} ${(await this.#currentToken()).userId}`;
  }

  /**
   * @param {string} path
   * @param {Query} [query]
   */
  url(path, query = {}) {
    const url = new URL(this.#base + path);
    for (const [name, value] of Object.entries(query)) {
      if (value !== null && value !== undefined) url.searchParams.set(name, String(value));
    }
    return url;
  }

  /**
   * @param {string} path
   * @param {Query} [query]
   * @returns {Promise<any>}
   */
  get(path, query) {
    return this.#request("GET", this.url(path, query));
  }

  /**
   * @param {"POST" | "PUT" | "PATCH" | "DELETE"} method
   * @param {string} path
   * @param {object} [body]
   * @returns {Promise<any>}
   */
  send(method, path, body) {
    return this.#request(method, this.url(path), body);
  }

  /**
   * @param {string} method
   * @param {URL} url
   * @param {object} [body]
   */
  async #request(method, url, body) {
    /** @param {Token} token */
    const attempt = (token) => request(url, { method, body, headers: { Authorization: `Bearer ${token.value}` } });

    const token = await this.#currentToken();
    try {
      return await attempt(token);
    } catch (error) {
      if (!(error instanceof RequestError) || error.status !== 401) throw error;
      // The device's clock may be wrong, or the secret rotated: the server decides.
      token.expiresAt = 0;
      return attempt(await this.#currentToken());
    }
  }

  async #currentToken() {
    if (this.#token && this.#token.expiresAt - EXPIRY_MARGIN_MS > Date.now()) return this.#token;
    this.#renewal ??= this.#renew().finally(() => (this.#renewal = null));
    return this.#renewal;
  }

  async #renew() {
    const token = readToken(await this.#getToken());
    if (this.#token && this.#token.userId !== token.userId) {
      this.dispatchEvent(new Event("userchange"));
      throw new Error("another user has signed in");
    }
    this.#token = token;
    return token;
  }
}

/**
 * Reads the claims that say whose token it is and when to renew it. Checking
 * the signature is the server's job.
 * @param {string} value
 * @returns {Token}
 */
function readToken(value) {
  try {
    const claims = JSON.parse(atob(value.split(".")[1].replaceAll("-", "+").replaceAll("_", "/")));
    return { value, userId: String(claims.sub), expiresAt: claims.exp * 1000 };
  } catch (cause) {
    throw new Error("the token is not a JWT", { cause });
  }
}

/**
 * Asks the forum for a token, with the visitor's cookies.
 * @param {string} url An endpoint that answers `{"token": "…"}`.
 * @returns {Promise<string>}
 */
export async function fetchToken(url) {
  return (await request(url, { credentials: "include" })).token;
}
