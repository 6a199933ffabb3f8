const ROLL_CALL_MS = 10_000;
const ANSWER_MS = 400;

/**
 * @template News
 * @typedef {{kind: "who"} | {kind: "resign"} | {kind: "lead", rank: number} | {kind: "news", news: News}} Message
 */

/**
 * Picks one tab of those that show an inbox to hold its stream, and passes what
 * it hears to the rest. Over HTTP/1.1 a browser allows six connections to a
 * host, so a stream in each tab would hang the seventh.
 *
 * A tab asks who leads, and takes over if nobody answers. Of two leaders, the
 * later one stays. Web Locks would be shorter, but plain-HTTP sites lack it, and
 * a roll call also replaces a leader that has hung.
 * @template News
 */
export class Tabs {
  #channel;
  #lead;
  /** @type {{rank: number, term: AbortController} | null} */
  #office = null;
  /** @type {number | undefined} */
  #takeover;

  /**
   * @param {string} name Tabs with the same name share a leader.
   * @param {AbortSignal} signal Ends this tab's part.
   * @param {(term: AbortSignal) => void} lead Called when this tab becomes the leader.
   * @param {(news: News) => void} hear Called with what another tab tells.
   */
  constructor(name, signal, lead, hear) {
    this.#lead = lead;
    this.#channel = new BroadcastChannel(name);
    this.#channel.onmessage = (/** @type {MessageEvent<Message<News>>} */ { data }) => {
      if (data.kind === "news") hear(data.news);
      else if (data.kind === "lead") this.#heardLeader(data.rank);
      else if (data.kind === "who") this.#announce();
      else this.#callRoll();
    };

    const timer = setInterval(() => this.#callRoll(), ROLL_CALL_MS);
    document.addEventListener("visibilitychange", () => this.#callRoll(), { signal });
    signal.addEventListener("abort", () => {
      clearInterval(timer);
      if (this.#office) this.#post({ kind: "resign" });
      this.#standDown();
      this.#channel.close();
    });
    this.#callRoll();
  }

  /** @param {News} news */
  tell(news) {
    this.#post({ kind: "news", news });
  }

  #callRoll() {
    // A leader that was suspended may have missed the news of its successor.
    this.#announce();
    if (this.#office || this.#takeover !== undefined) return;
    this.#post({ kind: "who" });
    // The random part lets one tab speak first when all ask at once.
    this.#takeover = setTimeout(() => this.#takeOver(), ANSWER_MS * (1 + Math.random()));
  }

  #takeOver() {
    this.#takeover = undefined;
    this.#office = { rank: Date.now() + Math.random(), term: new AbortController() };
    this.#announce();
    this.#lead(this.#office.term.signal);
  }

  /** @param {number} rank */
  #heardLeader(rank) {
    if (this.#office && this.#office.rank > rank) this.#announce();
    else this.#standDown();
  }

  #announce() {
    if (this.#office) this.#post({ kind: "lead", rank: this.#office.rank });
  }

  #standDown() {
    clearTimeout(this.#takeover);
    this.#takeover = undefined;
    this.#office?.term.abort();
    this.#office = null;
  }

  /** @param {Message<News>} message */
  #post(message) {
    this.#channel.postMessage(message);
  }
}
