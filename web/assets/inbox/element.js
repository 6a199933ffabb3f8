import { h } from "../common/dom.js";
import { onClockTick, TidingsElement } from "../common/element.js";
import { icon } from "../common/pictures.js";
import { keepVisible } from "./contrast.js";
import { Inbox } from "./inbox.js";
import { Panel } from "./panel.js";
import { Push } from "./push.js";
import { styles } from "./styles.js";
/** @import { Session } from "../common/element.js" */

/** The `<tidings-inbox>` element: a bell and its panel. See docs/inbox-component.md. */
export class TidingsInbox extends TidingsElement {
  constructor() {
    super(styles);
  }

  /** @param {Session} session */
  start(session) {
    const { client, lang, signal } = session;
    // A page that is left or frozen cannot read its stream, so it hands it on. Either may come back alive.
    for (const [leaving, returning] of [["pagehide", "pageshow"], ["freeze", "resume"]]) {
      const leave = () => {
        this.stop();
        addEventListener(returning, () => this.restart(), { once: true, capture: true });
      };
      addEventListener(leaving, leave, { signal, capture: true });
    }

    const inbox = new Inbox(client, lang);
    for (const name of ["summary", "notification", "error"]) {
      inbox.addEventListener(name, (event) => this.fire(name, /** @type {CustomEvent} */ (event).detail), { signal });
    }
    // The first change is a summary or a failure to get one. A visitor has neither, and so no bell.
    inbox.addEventListener("change", () => this.#mount(inbox, session), { signal, once: true });
    inbox.run(signal);
  }

  async whenIdle() {
    const openPanel = this.shadowRoot?.querySelector(":popover-open");
    if (openPanel) await new Promise((resolve) => openPanel.addEventListener("toggle", resolve));
  }

  /**
   * @param {Inbox} inbox
   * @param {Session} session
   */
  #mount(inbox, { root, phrases, signal }) {
    const push = new Push(inbox.client, this.getAttribute("push-worker"));
    push.followInbox(inbox, signal);
    const panel = new Panel(inbox, phrases, push, (item) => this.fire("open", item, { cancelable: true }), signal);
    const badge = h("span", { class: "badge", part: "badge", "aria-hidden": "true" });
    const bell = h("button", { class: "bell", part: "bell", popovertarget: "panel", "aria-haspopup": "dialog" }, icon("bell"), badge);
    const spoken = h("span", { class: "spoken", role: "status" });
    const content = h("div", { lang: phrases.lang }, bell, panel.element, spoken);
    root.append(content);
    keepVisible(this, content, signal);

    const draw = () => {
      const unseen = inbox.summary?.unseen ?? 0;
      badge.textContent = badgeText(unseen);
      bell.ariaLabel = unseen ? phrases.text("newNotifications", { count: unseen }) : phrases.text("notifications");
      if (panel.isOpen) panel.draw();
    };
    const place = () => {
      const { bottom, right } = bell.getBoundingClientRect();
      panel.element.style.setProperty("--bell-bottom", `${bottom}px`);
      panel.element.style.setProperty("--bell-right", `${right}px`);
    };
    /** @param {Event} event */
    const ring = (event) => {
      spoken.textContent = /** @type {CustomEvent} */ (event).detail.text;
      bell.classList.add("ringing");
    };

    draw();
    inbox.addEventListener("change", draw, { signal });
    inbox.addEventListener("notification", ring, { signal });
    bell.addEventListener("animationend", () => bell.classList.remove("ringing"));
    panel.element.addEventListener("beforetoggle", ({ newState }) => {
      if (newState === "open") place();
      // The browser's own return of the focus does not reach into a shadow root.
      else if (panel.element.matches(":focus-within")) bell.focus({ preventScroll: true });
    });
    for (const name of ["resize", "scroll"]) addEventListener(name, () => panel.isOpen && place(), { signal, passive: true });
    onClockTick(draw, signal);
  }
}

/**
 * At most three characters, since more would cover the bell.
 * @param {number} count
 */
function badgeText(count) {
  if (count === 0) return "";
  return count < 1000 ? String(count) : `${Math.min(Math.floor(count / 1000), 9)}k+`;
}
