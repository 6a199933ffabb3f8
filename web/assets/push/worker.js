// The service worker that shows pushes. It is served at /push-worker.js. It is a classic script with no
// imports, so that a worker on the forum's own origin can load it with importScripts. See docs/push.md.

/** @typedef {{id: string, seq: number, title: string, body: string, url: string | null, readUrl: string, time: string}} Push */

// The block keeps these names apart from those of a worker that imports this script.
{
  const worker = /** @type {any} */ (self); // The checker knows the types of pages, and not those of workers.

  /**
   * The item's id is the tag, so an item that has grown replaces its earlier notification.
   * @param {Push} push
   */
  const show = async (push) => {
    const tag = `tidings-${push.id}`;
    const [shown] = await worker.registration.getNotifications({ tag });
    // A push that was retried may come after a newer one. Browsers want a notification for each push, so show the newer again.
    const isNews = !shown || shown.data.seq < push.seq;
    const newest = isNews ? push : shown.data;
    await worker.registration.showNotification(newest.title, { body: newest.body, tag, renotify: isNews, timestamp: Date.parse(newest.time), data: newest });
  };

  /** @param {Push} push */
  const open = async (push) => {
    const address = new URL(push.url ?? "/", worker.location.origin).href;
    const windows = await worker.clients.matchAll({ type: "window", includeUncontrolled: true });
    const there = windows.find((/** @type {{url: string}} */ window) => window.url === address);
    await (there ? there.focus() : worker.clients.openWindow(address));
  };

  worker.addEventListener("push", (/** @type {any} */ event) => event.waitUntil(show(event.data.json())));

  worker.addEventListener("notificationclick", (/** @type {any} */ event) => {
    /** @type {Push | null} */
    const push = event.notification.data;
    if (!push?.readUrl) return;
    event.notification.close();
    event.waitUntil(Promise.allSettled([open(push), fetch(push.readUrl, { method: "POST", credentials: "omit" })]));
  });

  worker.addEventListener("install", () => worker.skipWaiting());
}
