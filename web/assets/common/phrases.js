import { request, RequestError } from "./request.js";
/** @import { Client } from "./client.js" */
/** @import { Actor } from "./types.js" */

/** A component is not drawn until its phrases have come or failed, so the wait is short. */
const REQUEST_TIMEOUT_MS = 5000;

/** @type {[Intl.RelativeTimeFormatUnit, number][]} */
const UNIT_SECONDS = [["year", 31_536_000], ["month", 2_592_000], ["day", 86_400], ["hour", 3600], ["minute", 60]];

/** @typedef {typeof import("../../../service/text/locales/en.json")} LanguageFile */
/** @typedef {keyof LanguageFile["bell"]["filters"]} FilterName */
/** @typedef {Exclude<keyof LanguageFile["bell"], "filters"> | `filters.${FilterName}` | "unknownUser"} BellKey */
/** @typedef {BellKey | `errors.${keyof LanguageFile["errors"]}` | `comments.${keyof LanguageFile["comments"]}`} PhraseKey */
/** @typedef {Partial<Record<Intl.LDMLPluralRule, string>>} PluralForms */
/** @typedef {Record<string, string | number>} Values */

/** The components' words in one language. They come from the server's language files. */
export class Phrases {
  #phrases;
  #dateAndTime;
  #relativeTime;

  /**
   * With no arguments, each phrase is its key written as English words. That keeps a component usable
   * while the real phrases cannot be fetched.
   * @param {string} [lang]
   * @param {Partial<Record<PhraseKey, PluralForms>>} [phrases]
   */
  constructor(lang = "en", phrases = {}) {
    this.lang = lang;
    this.#phrases = phrases;
    this.#dateAndTime = new Intl.DateTimeFormat(lang, { dateStyle: "medium", timeStyle: "short" });
    this.#relativeTime = new Intl.RelativeTimeFormat(lang);
  }

  /**
   * @param {PhraseKey} key
   * @param {Values} [values] For the placeholders. `count` also chooses the plural form.
   */
  text(key, values = {}) {
    const forms = this.#phrases[key];
    const category = typeof values.count === "number" ? new Intl.PluralRules(this.lang).select(values.count) : "other";
    const template = forms?.[category] ?? forms?.other;
    if (template === undefined) return [inWords(key), ...Object.values(values)].join(": ");
    return template.replace(/\{(\w+)\}/g, (placeholder, name) => String(values[name] ?? placeholder));
  }

  /**
   * Says why something failed, in this language. The words of the browser and of the API are never
   * shown: the first are cryptic, and the second are English and meant for programmers.
   * @param {unknown} error
   */
  explain(error) {
    const failure = error instanceof RequestError ? error : new RequestError("serverError");
    const keys = /** @type {PhraseKey[]} */ ([`errors.${failure.code}`, `errors.${failure.kind}`]);
    const key = keys.find((candidate) => this.#phrases[candidate]);
    return key ? this.text(key) : failure.message;
  }

  /**
   * The name is stripped of bidi controls, which would turn round the words that follow it.
   * @param {Actor} actor
   */
  nameOf(actor) {
    const name = actor.displayName || actor.username || this.text("unknownUser", { id: actor.id });
    return name.replace(/[\u202a-\u202e\u2066-\u2069]/g, "");
  }

  /** @param {string} time RFC 3339. */
  dateAndTime(time) {
    return this.#dateAndTime.format(new Date(time));
  }

  /** @param {string} time RFC 3339. */
  timeAgo(time) {
    const seconds = (Date.now() - Date.parse(time)) / 1000;
    const largest = UNIT_SECONDS.find(([, length]) => seconds >= length);
    if (!largest) return this.text("justNow");
    const [unit, length] = largest;
    return this.#relativeTime.format(-Math.floor(seconds / length), unit);
  }
}

/**
 * Turns "markAllRead" into "Mark all read", and "filters.all" into "All".
 * @param {string} key
 */
function inWords(key) {
  const words = key.replace(/.*\./, "").replace(/[A-Z]/g, " $&").toLowerCase();
  return words[0].toUpperCase() + words.slice(1);
}

/** @type {Map<string, Phrases>} By address. The element starts again with each new token, and should not wait each time. */
const fetched = new Map();

/**
 * Fetches the phrases of the server's closest language. It needs no token.
 * @param {Client} client
 * @param {string} lang
 * @returns {Promise<Phrases | null>} Null if they could not be fetched.
 */
export async function fetchPhrases(client, lang) {
  const url = client.url("/phrases", { lang }).href;
  const known = fetched.get(url);
  if (known) return known;
  try {
    const body = await request(url, { cache: "no-cache", timeoutMs: REQUEST_TIMEOUT_MS });
    const phrases = new Phrases(body.lang, body.phrases);
    fetched.set(url, phrases);
    return phrases;
  } catch {
    return null;
  }
}
