/** @import { Client } from "../common/client.js" */
/** @import { Inbox } from "./inbox.js" */

/** A browser tells the server again this often that it is in use, and finds out whether the key has changed. */
const RENEW_AFTER_MS = 24 * 3600_000;

/** Where a forum on another origin than Tidings serves the worker, unless its page says otherwise. */
const USUAL_WORKER = "/tidings-push-worker.js";

/** The user or the browser refused. `phrase` is the key of what to tell the user. */
export class PushRefusal extends Error {
  /**
   * @param {"pushBlocked" | "pushFailed"} phrase
   * @param {unknown} [cause]
   */
  constructor(phrase, cause) {
    super(phrase, { cause });
    this.phrase = phrase;
  }
}

/** This browser's Web Push subscription. It belongs to one user at a time. See docs/push.md. */
export class Push {
  /** Plain HTTP has none, and Safari on an iPhone only for a site that is on the home screen. */
  supported = "serviceWorker" in navigator && "PushManager" in window;
  #client;
  #script;
  #scope;
  #storageKey;

  /**
   * @param {Client} client
   * @param {string | null} script The worker's address on the page's own origin.
   */
  constructor(client, script) {
    const served = new URL("../../push-worker.js", client.url("/"));
    this.#client = client;
    this.#script = new URL(script || (served.origin === location.origin ? served : USUAL_WORKER), location.href);
    // A scope of its own keeps the worker from replacing one that the forum has.
    this.#scope = new URL("tidings-push/", this.#script).href;
    this.#storageKey = `tidings-push ${this.#scope}`;
  }

  /** Whether this browser gets the present user's pushes. */
  async isOn() {
    return Boolean(await this.#subscription()) && this.#owner()?.userId === (await this.#client.userId());
  }

  /**
   * Call it straight from a click, or the browser will not ask the user.
   * @param {string} key The server's public key.
   */
  async turnOn(key) {
    if ((await Notification.requestPermission()) !== "granted") throw new PushRefusal("pushBlocked");
    await this.#subscribe(key);
  }

  /** Ends the subscription at both ends. Either is enough, so it also works while the server cannot be reached. */
  async turnOff() {
    localStorage.removeItem(this.#storageKey);
    const subscription = await this.#subscription();
    if (!subscription) return;
    await this.#closeNotifications();
    await Promise.any([subscription.unsubscribe(), this.#client.send("POST", "/push/unsubscribe", { endpoint: subscription.endpoint })]);
  }

  /**
   * Keeps the subscription, and the pushes on the screen, in step with an inbox. Nobody asked for this
   * work, so a failure is not shown, and the next page tries again.
   * @param {Inbox} inbox
   * @param {AbortSignal} signal
   */
  followInbox(inbox, signal) {
    if (!this.supported) return;
    const closeIfSeen = () => inbox.summary?.unseen === 0 && this.#closeNotifications().catch(() => {});
    inbox.addEventListener("summary", closeIfSeen, { signal });
    closeIfSeen();
    this.#followUser().catch(() => {});
  }

  /** Ends another user's subscription, and keeps the present user's working. */
  async #followUser() {
    const userId = await this.#client.userId();
    // A session that has run out changes nothing: pushes are for those who are away.
    if (!userId) return;
    const owner = this.#owner();
    if (owner?.userId !== userId) {
      await this.turnOff();
      return;
    }
    const isFresh = Date.now() - owner.renewedAt < RENEW_AFTER_MS && (await this.#subscription());
    if (isFresh || Notification.permission !== "granted") return;
    const { pushKey } = await this.#client.get("/channels");
    if (pushKey) await this.#subscribe(pushKey);
  }

  /** Takes the pushes that this browser has shown off the screen. */
  async #closeNotifications() {
    const registration = await this.#registration();
    for (const notification of (await registration?.getNotifications()) ?? []) notification.close();
  }

  /** @param {string} key */
  async #subscribe(key) {
    const subscription = await this.#subscribeAtPushService(key).catch((cause) => {
      throw new PushRefusal("pushFailed", cause);
    });
    await this.#client.send("POST", "/push/subscribe", subscription.toJSON());
    localStorage.setItem(this.#storageKey, JSON.stringify({ userId: await this.#client.userId(), key, renewedAt: Date.now() }));
  }

  /** @param {string} key */
  async #subscribeAtPushService(key) {
    const registration = await navigator.serviceWorker.register(this.#script, { scope: this.#scope });
    await whenActive(registration);
    // A browser refuses a new key while it has a subscription for the old one.
    if (this.#owner()?.key !== key) await (await registration.pushManager.getSubscription())?.unsubscribe();
    return registration.pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: key });
  }

  async #registration() {
    if (!this.supported) return null;
    const registration = await navigator.serviceWorker.getRegistration(this.#scope);
    return registration?.scope === this.#scope ? registration : null; // One with a wider scope is the forum's.
  }

  async #subscription() {
    return (await this.#registration())?.pushManager.getSubscription();
  }

  /** @returns {{userId: string, key: string, renewedAt: number} | null} */
  #owner() {
    return JSON.parse(localStorage.getItem(this.#storageKey) ?? "null");
  }
}

/** @param {ServiceWorkerRegistration} registration */
async function whenActive(registration) {
  while (!registration.active) {
    const worker = registration.installing ?? registration.waiting;
    if (!worker) throw new Error("the service worker failed to install");
    await new Promise((resolve) => worker.addEventListener("statechange", resolve, { once: true }));
  }
}
