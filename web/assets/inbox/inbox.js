import { nullIfNotFound } from "../common/request.js";
import { backOff } from "../common/retry.js";
import { followStream } from "./stream.js";
import { Tabs } from "./tabs.js";
/** @import { Client } from "../common/client.js" */
/** @import { News } from "./stream.js" */
/** @import { Filter, Item, ItemType, Page, SubscriptionLevel, Summary } from "../common/types.js" */

const PAGE_SIZE = 20;
const LARGEST_PAGE = 100;

/** @type {Filter} */
const NO_FILTER = { name: "all" };

/**
 * One user's inbox, with no DOM. Counts and items are always the server's: after
 * any change they are read again and never adjusted here, so they cannot drift.
 *
 * It fires "change" when there is something new to draw, and "summary",
 * "notification" and "error" with the value as `detail`.
 */
export class Inbox extends EventTarget {
  /** @type {Summary | null} */
  summary = null;
  /** @type {Item[] | null} Null while the first page is on its way. */
  items = null;
  /** @type {string | null} */
  nextCursor = null;
  /** @type {ItemType[]} In the order to show them. Empty until the panel is first opened. */
  types = [];
  filter = NO_FILTER;
  offline = false;
  listFailed = false;

  #lang;
  #open = false;
  /** @type {number | undefined} The highest seq that this tab has heard of. */
  #head;
  #summaryVersion = 0;
  #listWork = Promise.resolve();
  #reloadQueued = false;
  /** @type {string | null} The names that the summary had when the types were last read. */
  #typeNames = null;

  /**
   * @param {Client} client
   * @param {string} lang
   */
  constructor(client, lang) {
    super();
    this.client = client;
    this.#lang = lang;
  }

  /**
   * Reads the summary, retrying until it can, and keeps it current until the signal aborts. A visitor
   * has no inbox, so for one it does nothing.
   * @param {AbortSignal} signal
   */
  async run(signal) {
    for (let failures = 1; !signal.aborted; failures++) {
      try {
        if (!(await this.client.userId())) return;
        const key = await this.client.accountKey();
        await this.#readSummary();
        if (!signal.aborted) this.#share(key, signal);
        return;
      } catch (error) {
        this.#hear({ offline: true });
        this.#fire("error", error);
        await backOff(failures, signal);
      }
    }
  }

  /**
   * The list is kept current only while somebody can see it. It always opens with no filter, which
   * could hide what the badge has announced.
   * @param {boolean} open
   */
  setOpen(open) {
    this.#open = open;
    if (open) {
      this.reload();
      this.#checkSummary();
    } else if (this.filter.name !== NO_FILTER.name) {
      this.setFilter(NO_FILTER);
    } else if (this.items) {
      this.items = this.items.slice(0, PAGE_SIZE);
    }
  }

  /** @param {Filter} filter */
  setFilter(filter) {
    this.filter = filter;
    this.items = this.nextCursor = null;
    this.#fire("change");
    this.reload();
  }

  /**
   * @param {Filter} filter
   * @returns {number}
   */
  unreadIn({ types }) {
    if (!types) return this.summary?.unread ?? 0;
    return types.reduce((sum, type) => sum + (this.summary?.types[type]?.unread ?? 0), 0);
  }

  /** Reads again as many items as are listed. A burst of changes costs one more read. */
  reload() {
    if (this.#reloadQueued || !this.#open || document.hidden) return;
    this.#reloadQueued = true;
    this.learnTypes();
    this.#updateList(async () => {
      this.#reloadQueued = false;
      const wanted = Math.max(this.items?.length ?? 0, PAGE_SIZE);
      /** @type {Page<Item>} */
      let list = { items: [], nextCursor: null };
      do list = await this.#extend(list, Math.min(wanted - list.items.length, LARGEST_PAGE));
      while (list.nextCursor && list.items.length < wanted);
      return list;
    });
  }

  /**
   * Reads the types and their labels, unless the summary shows that they have not changed. If that
   * fails, their names serve as labels until the next call.
   */
  async learnTypes() {
    const names = Object.keys(this.summary?.types ?? {});
    if (names.join() === this.#typeNames) return;
    try {
      this.types = (await this.client.get("/notifications/types", { lang: this.#lang })).items;
      this.#typeNames = names.join();
    } catch {
      if (this.types.length === 0) this.types = names.map((name) => ({ name, label: name }));
    }
    // The server refuses to filter by a type that the forum has taken out.
    if (this.filter.types?.some((type) => names.length > 0 && !names.includes(type))) this.setFilter(NO_FILTER);
    this.#fire("change");
  }

  loadMore() {
    const asked = this.nextCursor;
    this.#updateList(async () => {
      if (!this.items || !asked || asked !== this.nextCursor) return null;
      return this.#extend({ items: this.items, nextCursor: asked }, PAGE_SIZE);
    });
  }

  /** @param {Item} item */
  markRead(item) {
    return this.change("POST", "/notifications/read", { ids: [item.id] });
  }

  /** Marks through the newest item listed, so that what the user has not been shown stays unread. */
  async markAllRead() {
    const through = this.items?.[0]?.seq;
    if (through === undefined) return;
    const types = this.filter.types ?? [undefined];
    await Promise.all(types.map((type) => this.change("POST", "/notifications/read", { through, type })));
  }

  /**
   * @param {string} postId
   * @returns {Promise<SubscriptionLevel>}
   */
  async subscriptionTo(postId) {
    return (await this.client.get(`/posts/${postId}/subscription`)).level;
  }

  /**
   * @param {string} postId
   * @param {SubscriptionLevel} level
   */
  subscribe(postId, level) {
    return this.change("PUT", `/posts/${postId}/subscription`, { level });
  }

  /**
   * Returns to the level that the user started with: authors watch their own posts.
   * @param {string} postId
   */
  async unmutePost(postId) {
    const post = await this.client.get(`/posts/${postId}`).catch(nullIfNotFound);
    const isAuthor = post?.authorId === (await this.client.userId());
    await this.subscribe(postId, isAuthor ? "watch" : "normal");
  }

  /**
   * Sends a change and shows its effect, whether or not the stream is up.
   * @type {Client["send"]}
   */
  async change(method, path, body) {
    await this.client.send(method, path, body);
    await this.#readSummary();
  }

  /**
   * @param {string} key
   * @param {AbortSignal} signal
   */
  #share(key, signal) {
    /** @param {News} news */
    const report = (news) => {
      tabs.tell(news);
      this.#hear(news);
    };
    const position = { lang: this.#lang, after: () => this.#head };
    /** @type {Tabs<News>} */
    const tabs = new Tabs(
      `tidings ${key} ${this.#lang}`,
      signal,
      (term) => followStream(this.client, position, report, term),
      (news) => this.#hear(news),
    );
    document.addEventListener("visibilitychange", () => document.hidden || this.#checkSummary(), { signal });
  }

  /** Catches up with news that was missed, by a suspended tab or a stalled stream. */
  #checkSummary() {
    this.#readSummary().catch(() => {}); // The stream reports an outage.
  }

  async #readSummary() {
    const version = ++this.#summaryVersion;
    const summary = await this.client.get("/notifications/summary");
    // Whatever was heard or asked for meanwhile may be newer than this answer.
    if (version === this.#summaryVersion) this.#show(summary);
  }

  /** @param {News} news */
  #hear(news) {
    this.offline = "offline" in news;
    if ("summary" in news) {
      this.#summaryVersion++;
      this.#head = news.summary.seq;
      this.#show(news.summary);
    } else if ("item" in news) {
      // Two tabs may both lead for a moment, and report the same item.
      if (news.item.seq <= (this.#head ?? 0)) return;
      this.#head = news.item.seq;
      this.#fire("notification", news.item);
    } else {
      this.#fire("change");
    }
  }

  /** @param {Summary} summary */
  #show(summary) {
    if (!this.summary) this.offline = false;
    this.summary = summary;
    this.#head ??= summary.seq;
    this.#fire("summary", summary);
    this.#fire("change");
    this.reload();
  }

  /**
   * Runs reads of the list one at a time, and drops one whose filter has since changed.
   * @param {() => Promise<Page<Item> | null>} read
   */
  #updateList(read) {
    this.#listWork = this.#listWork.then(async () => {
      const { filter, summary } = this;
      try {
        const list = await read();
        if (!list || filter !== this.filter) return;
        ({ items: this.items, nextCursor: this.nextCursor } = list);
        this.listFailed = false;
        // What a filter hides has not been seen.
        if (this.#open && summary?.unseen && !filter.types) {
          this.change("POST", "/notifications/seen", { through: summary.seq }).catch((error) => this.#fire("error", error));
        }
      } catch (error) {
        this.listFailed = true;
        this.#fire("error", error);
      }
      this.#fire("change");
    });
  }

  /**
   * @param {Page<Item>} list
   * @param {number} limit
   * @returns {Promise<Page<Item>>}
   */
  async #extend({ items, nextCursor: cursor }, limit) {
    const { types, unread } = this.filter;
    /** @type {Page<Item>} */
    const page = await this.client.get("/notifications", { type: types?.join(), unread, cursor, limit, lang: this.#lang });
    return { items: [...items, ...page.items], nextCursor: page.nextCursor };
  }

  /**
   * @param {string} name
   * @param {unknown} [detail]
   */
  #fire(name, detail) {
    this.dispatchEvent(new CustomEvent(name, { detail }));
  }
}
