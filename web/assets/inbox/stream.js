import { backOff } from "../common/retry.js";
/** @import { Client } from "../common/client.js" */
/** @import { Item, Summary } from "../common/types.js" */

/** The server sends a heartbeat every 15 s. A stream that misses two has stalled. */
const LONGEST_SILENCE_MS = 35_000;

/** @typedef {{summary: Summary} | {item: Item} | {offline: true}} News */

/**
 * Keeps the inbox's stream open until the signal aborts. EventSource will not do: it hides the
 * heartbeats, and would retry with the same token after that has expired.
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
 * @returns {Promise<boolean>} When the stream ends or stalls: whether it had delivered a summary.
 */
async function listen(url, report, signal) {
  let worked = false;
  try {
    for await (const frame of readFrames(url, signal)) {
      const [, name, data] = frame.match(/^event: (\w+)\ndata: ([^\n]*)/) ?? [];
      if (name === "notification") report({ item: JSON.parse(data) });
      if (name === "summary") {
        worked = true;
        report({ summary: JSON.parse(data) });
      }
    }
  } catch {
    // However the connection ended, the caller makes a new one.
  }
  return worked;
}

/**
 * Yields the server-sent events and heartbeats at an address, and throws if it falls silent.
 * @param {URL} url
 * @param {AbortSignal} signal
 */
async function* readFrames(url, signal) {
  const connection = new AbortController();
  const close = () => connection.abort();
  signal.addEventListener("abort", close);
  let watchdog = setTimeout(close, LONGEST_SILENCE_MS);
  try {
    const response = await fetch(url, { headers: { Accept: "text/event-stream" }, cache: "no-store", signal: connection.signal });
    if (!response.ok || !response.body) return;
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    let unfinished = "";
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      clearTimeout(watchdog);
      watchdog = setTimeout(close, LONGEST_SILENCE_MS);
      const frames = (unfinished + chunk.value).split("\n\n");
      unfinished = frames.pop() ?? "";
      yield* frames;
    }
  } finally {
    clearTimeout(watchdog);
    signal.removeEventListener("abort", close);
    close();
  }
}
