const FIRST_RETRY_MS = 500;
const LONGEST_RETRY_MS = 30_000;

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
