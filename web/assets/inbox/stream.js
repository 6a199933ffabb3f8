/** @import { Client } from "../common/client.js" */
/** @import { Item, Summary } from "../common/types.js" */

const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;

/** @typedef {{summary: Summary} | {item: Item} | {offline: true}} News */

/**
 * Keeps the inbox's stream open until the signal aborts. It reconnects by hand,
 * because EventSource would retry with the same token after that has expired.
 * @param {Client} client
 * @param {{lang: string, after: () => number | undefined}} position Where to resume, read at each connection.
 * @param {(news: News) => void} report
 * @param {AbortSignal} signal
 */
export async function followStream(client, position, report, signal) {
  let failures = 0;
  while (!signal.aborted) {
    // A refused stream token is one more failed attempt, reported below.
    const grant = await client.send("POST", "/notifications/stream-token").catch(() => null);
    if (signal.aborted) return;
    const url = grant && client.url("/notifications/stream", { token: grant.token, lang: position.lang, after: position.after() });
    const worked = url && (await listen(url, report, signal));
    if (signal.aborted) return;
    // A stream ends with each token, so only a failure to get a new one is news.
    failures = worked ? 0 : failures + 1;
    if (failures > 0) report({ offline: true });
    await backOff(failures, signal);
  }
}

/**
 * @param {URL} url
 * @param {(news: News) => void} report
 * @param {AbortSignal} signal
 * @returns {Promise<boolean>} When the stream ends: whether it had delivered a summary.
 */
function listen(url, report, signal) {
  return new Promise((resolve) => {
    const source = new EventSource(url);
    let worked = false;
    const end = () => {
      source.close();
      signal.removeEventListener("abort", end);
      resolve(worked);
    };
    source.addEventListener("notification", ({ data }) => report({ item: JSON.parse(data) }));
    source.addEventListener("summary", ({ data }) => {
      worked = true;
      report({ summary: JSON.parse(data) });
    });
    source.addEventListener("error", end);
    signal.addEventListener("abort", end);
  });
}

/**
 * Waits longer after each failure, by a random amount so that a restarted server
 * does not get all its clients at once. The network's return ends the wait.
 * @param {number} failures
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function backOff(failures, signal) {
  const longest = Math.min(FIRST_RETRY_MS * 2 ** failures, LONGEST_RETRY_MS);
  return new Promise((resolve) => {
    const end = () => {
      clearTimeout(timer);
      removeEventListener("online", end);
      signal.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, (longest * (1 + Math.random())) / 2);
    addEventListener("online", end);
    signal.addEventListener("abort", end);
  });
}
