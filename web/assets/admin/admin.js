import { guardClicks, oneAtATime } from "../common/clicks.js";
import { fill, h, messageOf } from "../common/dom.js";
import { patch } from "../common/patch.js";
import { announcements } from "./announcements.js";
import { connect, KeyRefused } from "./api.js";
import { broker } from "./broker.js";
import { deadLetters } from "./dead.js";
import { flow } from "./flow.js";
import { moderation } from "./moderation.js";
import { queues } from "./queues.js";

/** @import { Call, Overview } from "./api.js" */

const POLL_MS = 2000;
const CONFIRMATION_MS = 8000;
/** @type {Record<string, string>} */
const TRANSPORTS = { memory: "In-process queue", kafka: "Kafka", redis: "Redis Streams" };

const brand = () => h("h1", {}, h("img", { src: "assets/common/icon.svg", alt: "" }), "Tidings", h("span", { class: "soft" }, "console"));

/**
 * Asks for the service key. It is then kept in memory alone, where no other page of the same origin,
 * such as the forum's, finds it later.
 * @param {string} [reason]
 */
function askForKey(reason) {
  const key = h("input", { id: "key", type: "password", required: true, autocomplete: "off" });
  const problem = h("p", { class: "bad", role: "alert" }, reason);
  const checkKey = oneAtATime(async () => {
    problem.textContent = "";
    const call = connect(key.value.trim());
    try {
      await call("GET", "/admin/dead-letters?limit=1");
      open(call);
    } catch (error) {
      problem.textContent = messageOf(error);
    }
  });
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    return checkKey(event);
  }
  fill(document.body, h("main", {}, h("form", { class: "card gate", onsubmit },
    brand(), h("label", {}, "Service key", key), problem, h("button", { class: "primary" }, "Open"),
    h("p", { class: "soft" }, "The key is forgotten when you leave or reload this page."))));
  key.focus();
}

/** @param {Call} call */
function open(call) {
  const session = { call, refresh, tell };
  const views = {
    flow: flow(), moderation: moderation(session), queues: queues(session), broker: broker(), dead: deadLetters(session), announcements: announcements(session),
  };
  const state = h("span", { id: "state", class: "pill" }, "Connecting");
  const banner = h("p", { id: "banner", role: "alert", hidden: true });
  const confirmation = h("div", { id: "confirmation", role: "status" });
  const main = h("main", {}, banner, views.flow.elements, views.moderation.element, views.queues.elements,
    views.dead.element, views.announcements.element, views.broker.element, confirmation);
  fill(document.body, h("header", { class: "top" }, brand(), state, h("button", { id: "lock", onclick: () => askForKey() }, "Lock")), main);

  /**
   * @param {string} label
   * @param {string | null} trouble
   */
  function report(label, trouble) {
    patch(state, label);
    state.className = trouble ? "pill bad" : "pill good";
    banner.hidden = !trouble;
    patch(banner, trouble);
  }

  /** @param {string} text */
  function tell(text) {
    const message = h("p", {}, text);
    fill(confirmation, message);
    setTimeout(() => message.remove(), CONFIRMATION_MS);
  }

  // An action refreshes while a poll may be under way, and the poll's older answer must not win.
  let latestRefresh = 0;
  async function refresh() {
    const thisRefresh = ++latestRefresh;
    try {
      /** @type {[Overview, void, void, void]} */
      const [overview] = await Promise.all([call("GET", "/admin/overview"), views.dead.load(), views.announcements.load(), views.moderation.poll()]);
      if (thisRefresh !== latestRefresh) return;
      for (const view of [views.flow, views.queues, views.broker]) view.update(overview);
      const { transport, brokerError } = overview;
      main.classList.remove("stale");
      report(TRANSPORTS[transport] + (brokerError ? " is down" : ""), brokerError && `Requests still succeed, and events wait in the outbox. The cause: ${brokerError}`);
    } catch (error) {
      if (thisRefresh !== latestRefresh) return;
      if (error instanceof KeyRefused && main.isConnected) askForKey("The service key is no longer accepted.");
      main.classList.add("stale");
      report("No answer", `These figures are out of date. ${messageOf(error)}`);
    }
  }

  async function poll() {
    if (!main.isConnected) return;
    if (!document.hidden) await refresh();
    setTimeout(poll, POLL_MS);
  }
  poll();
}

guardClicks(document);
askForKey();
