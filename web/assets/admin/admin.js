import { fill, h, messageOf } from "../common/dom.js";
import { announcements } from "./announcements.js";
import { connect, KeyRefused } from "./api.js";
import { broker } from "./broker.js";
import { flow } from "./flow.js";
import { deadLetters, queues } from "./jobs.js";
import { moderation } from "./moderation.js";

/** @import { Call, Overview } from "./api.js" */

const POLL_MS = 2000;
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
  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    const call = connect(key.value.trim());
    try {
      await call("GET", "/admin/dead-letters?limit=1");
      if (key.isConnected) open(call);
    } catch (error) {
      problem.textContent = messageOf(error);
    }
  }
  fill(document.body, h("form", { class: "card gate", onsubmit },
    brand(), h("label", {}, "Service key", key), problem, h("button", { class: "primary" }, "Open"),
    h("p", { class: "soft" }, "The key is forgotten when you leave or reload this page.")));
  key.focus();
}

/** @param {Call} call */
function open(call) {
  const session = { call, refresh };
  const views = {
    flow: flow(), moderation: moderation(session), queues: queues(session), broker: broker(), dead: deadLetters(session), announcements: announcements(session),
  };
  const state = h("span", { id: "state", class: "pill" }, "Connecting");
  const banner = h("p", { id: "banner", role: "alert", hidden: true });
  const main = h("main", {}, banner,
    views.flow.elements, views.moderation.element, views.queues.element, views.dead.element, views.announcements.element, views.broker.element);
  fill(document.body, h("header", { class: "top" }, brand(), state, h("button", { id: "lock", onclick: () => askForKey() }, "Lock")), main);

  /**
   * @param {string} label
   * @param {string | null} trouble
   */
  function report(label, trouble) {
    state.textContent = label;
    state.className = trouble ? "pill bad" : "pill good";
    banner.hidden = !trouble;
    if (banner.textContent !== (trouble ?? "")) banner.textContent = trouble;
  }

  async function refresh() {
    try {
      /** @type {[Overview, void, void, void]} */
      const [overview] = await Promise.all([call("GET", "/admin/overview"), views.dead.load(), views.announcements.load(), views.moderation.poll()]);
      for (const view of [views.flow, views.queues, views.broker]) view.update(overview);
      const { transport, brokerError } = overview;
      main.classList.remove("stale");
      report(TRANSPORTS[transport] + (brokerError ? " is down" : ""), brokerError && `Requests still succeed, and events wait in the outbox. The cause: ${brokerError}`);
    } catch (error) {
      if (error instanceof KeyRefused && main.isConnected) askForKey("The service key is no longer accepted.");
      main.classList.add("stale");
      report("No answer", `These figures are out of date: ${messageOf(error)}`);
    }
  }

  async function poll() {
    if (!main.isConnected) return;
    if (!document.hidden) await refresh();
    setTimeout(poll, POLL_MS);
  }
  poll();
}

askForKey();
