import { request, RequestError } from "./request.js";

/** A token this close to its end is replaced before use. */
const EXPIRY_MARGIN_MS = 10_000;

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */
/** @typedef {{value: string, userId: string, expiresAt: number}} Token */
/** @typedef {() => string | null | Promise<string | null>} TokenSource Gives null when nobody is signed in. */

/**
 * Calls the API as one user, or as a visitor, and keeps the user's token fresh. If the token source
 * starts to answer for somebody else, as after a sign-in or sign-out in another tab, the call fails
 * and "userchange" is fired: one person's click is never sent as another's.
 */
export class Client extends EventTarget {
  #base;
  #getToken;
  /** @type {Token | null | undefined} Null for a visitor, and undefined until the source has answered. */
  #token;
  /** @type {Promise<Token | null> | null} */
  #renewal = null;

  /**
   * @param {string} server The address that /api/v1 is under.
   * @param {TokenSource} getToken
   */
  constructor(server, getToken) {
    super();
    this.#base = `${new URL(server, document.baseURI).href.replace(/\/$/, "")}/api/v1`;
    this.#getToken = getToken;
  }

  /** @returns {Promise<string | null>} Null for a visitor. */
  async userId() {
    return (await this.#currentToken())?.userId ?? null;
  }

  /** Names the server and the user, alike in every tab. */
  async accountKey() {
    return `${this.#base} ${await this.userId()}`;
  }

  /** Asks the token source again, which fires "userchange" if somebody has signed in or out. */
  async checkUser() {
    // An answer that is already on its way may be from before they did. Its own caller reports a failure.
    await this.#renewal?.catch(() => {});
    await this.#renewOnce();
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
    return this.#request(this.url(path, query), {});
  }

  /**
   * @param {"POST" | "PUT" | "PATCH" | "DELETE"} method
   * @param {string} path
   * @param {object} [body]
   * @param {Record<string, string>} [headers]
   * @returns {Promise<any>}
   */
  send(method, path, body, headers) {
    return this.#request(this.url(path), { method, body, headers });
  }

  /**
   * @param {URL} url
   * @param {import("./request.js").RequestOptions} options
   */
  async #request(url, options) {
    /** @param {Token | null} token */
    const attempt = (token) => request(url, { ...options, headers: { ...options.headers, ...(token && { Authorization: `Bearer ${token.value}` }) } });

    const token = await this.#currentToken();
    try {
      return await attempt(token);
    } catch (error) {
      if (!token || !(error instanceof RequestError) || error.status !== 401) throw error;
      // The device's clock may be wrong, or the secret rotated: the server decides.
      token.expiresAt = 0;
      return attempt(await this.#currentToken());
    }
  }

  async #currentToken() {
    const token = this.#token;
    if (token === null || (token && token.expiresAt - EXPIRY_MARGIN_MS > Date.now())) return token;
    return this.#renewOnce();
  }

  /** Callers who come while the source is being asked share its answer. */
  #renewOnce() {
    this.#renewal ??= this.#renew().finally(() => (this.#renewal = null));
    return this.#renewal;
  }

  async #renew() {
    const value = await this.#getToken();
    const token = value ? readToken(value) : null;
    if (this.#token !== undefined && this.#token?.userId !== token?.userId) {
      this.dispatchEvent(new Event("userchange"));
      throw new RequestError("signedOut");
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
 * @returns {Promise<string | null>} Null if nobody is signed in.
 */
export async function fetchToken(url) {
  try {
    return (await request(url, { credentials: "include" }))?.token ?? null;
  } catch (error) {
    // A 200 that is not JSON is the sign-in page, to which many frameworks redirect.
    if (error instanceof RequestError && [200, 401, 403].includes(error.status)) return null;
    throw error;
  }
}
