const DEFAULT_TIMEOUT_MS = 20_000;

/** Browsers refuse `keepalive` requests whose bodies come to over 64 KiB, so only short ones ask for it. */
const KEEPALIVE_LENGTH = 1000;

/** The kinds of failure, in English. `Phrases.explain` has them in the user's language. */
const MESSAGES = {
  unreachable: "The server can't be reached. Check your connection.",
  timeout: "The server took too long to answer.",
  signedOut: "You are not signed in.",
  notFound: "It is no longer there.",
  tooFast: "You're going too fast. Wait a moment.",
  refused: "The server refused the request.",
  serverError: "The server has a problem. Try again shortly.",
};

/** @typedef {keyof typeof MESSAGES} FailureKind */

/** @type {Partial<Record<number, FailureKind>>} */
const KIND_BY_STATUS = { 401: "signedOut", 404: "notFound", 408: "timeout", 410: "notFound", 429: "tooFast", 504: "timeout" };

/** A request that failed. Its message is the API's explanation or else ours, and never the browser's. */
export class RequestError extends Error {
  /**
   * @param {FailureKind} kind
   * @param {{status?: number, code?: string, detail?: string, cause?: unknown}} [details]
   */
  constructor(kind, { status = 0, code, detail, cause } = {}) {
    super(detail ?? MESSAGES[kind], { cause });
    this.kind = kind;
    /** Zero if no answer came. */
    this.status = status;
    /** The API's name for the error, such as "post_locked". */
    this.code = code;
  }

  /** Whether the server may have made the change all the same. Only a 4xx says that it did not. */
  get mayHaveSucceeded() {
    return this.status < 400 || this.status >= 500;
  }
}

/**
 * For `catch`, where a thing that is not there is no failure.
 * @param {unknown} error
 */
export function nullIfNotFound(error) {
  if (error instanceof RequestError && error.kind === "notFound") return null;
  throw error;
}

/**
 * @typedef {object} RequestOptions
 * @property {string} [method]
 * @property {Record<string, string>} [headers]
 * @property {unknown} [body] Sent as JSON.
 * @property {RequestCredentials} [credentials]
 * @property {RequestCache} [cache]
 * @property {number} [timeoutMs] For the whole exchange, including the reply's body.
 */

/**
 * Sends a request and returns the JSON of its reply, or null if that is empty.
 * @param {string | URL} url
 * @param {RequestOptions} [options]
 * @returns {Promise<any>}
 * @throws {RequestError} Whatever went wrong.
 */
export async function request(url, options = {}) {
  const { response, text } = await exchange(url, options);
  const { status } = response;
  const reply = parseJson(text);
  if (response.ok && reply !== undefined) return reply;
  const kind = KIND_BY_STATUS[status] ?? (status >= 400 && status < 500 ? "refused" : "serverError");
  throw new RequestError(kind, { status, code: reply?.code, detail: reply?.detail });
}

/**
 * @param {string | URL} url
 * @param {RequestOptions} options
 */
async function exchange(url, { method = "GET", headers, body, credentials, cache = "no-store", timeoutMs = DEFAULT_TIMEOUT_MS }) {
  const json = body === undefined ? "" : JSON.stringify(body);
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const response = await fetch(url, {
      method,
      headers: json ? { ...headers, "Content-Type": "application/json" } : headers,
      body: json || null,
      credentials,
      cache,
      // A click may both change something and leave the page, as on an unread notification.
      keepalive: method !== "GET" && json.length <= KEEPALIVE_LENGTH,
      signal,
    });
    return { response, text: await response.text() };
  } catch (cause) {
    throw new RequestError(signal.aborted ? "timeout" : "unreachable", { cause });
  }
}

/**
 * @param {string} text
 * @returns {any} Undefined if the text is not JSON, like a proxy's error page.
 */
function parseJson(text) {
  try {
    return JSON.parse(text || "null");
  } catch {
    return undefined;
  }
}
