import { h } from "../common/dom.js";
import { patch } from "../common/patch.js";
import { avatar } from "../common/pictures.js";
import { PushRefusal } from "./push.js";
/** @import { Inbox } from "./inbox.js" */
/** @import { Push } from "./push.js" */
/** @import { Phrases } from "../common/phrases.js" */
/** @import { Actor, Page } from "../common/types.js" */

/** @typedef {(work: () => Promise<unknown>) => Promise<boolean>} Attempt Runs work, shows its failure, and says whether it succeeded. */
/** @typedef {{from: string, to: string}} QuietHours */
/** @typedef {{currentTarget: HTMLInputElement}} InputChange */

/**
 * All that the form shows, as the server and the browser last gave it.
 * @typedef {object} State
 * @property {{types: Record<string, Record<string, boolean> | undefined>, digest: string, quietHours: QuietHours | null}} preferences
 * @property {{email: boolean, pushKey: string | null, timeZone: string}} channels
 * @property {boolean} pushIsOn
 * @property {Page<Actor>} muted
 */

const CHANNEL_PHRASES = /** @type {const} */ ({ inbox: "inBell", email: "byEmail", push: "byPush" });
const DIGEST_PHRASES = /** @type {const} */ ({ soon: "digestSoon", daily: "digestDaily", weekly: "digestWeekly", never: "digestNever" });

/** @type {QuietHours} */
const USUAL_QUIET_HOURS = { from: "22:00", to: "07:00" };

/** The form for the user's preferences and mutes. While it is shown, it follows changes made elsewhere. */
export class Settings {
  element = h("div", { class: "scroll settings", tabindex: -1, hidden: true });
  #inbox;
  #phrases;
  #push;
  #attempt;
  /** @type {State | null} */
  #state = null;
  #readFailed = false;
  /** @type {PushRefusal | null} */
  #pushRefusal = null;
  #mutedPages = 1;
  /** Reads and changes run one at a time, so an old answer never undoes a new choice. */
  #work = Promise.resolve();
  #unfinished = 0;
  #readQueued = false;

  /**
   * @param {Inbox} inbox
   * @param {Phrases} phrases
   * @param {Push} push
   * @param {Attempt} attempt
   */
  constructor(inbox, phrases, push, attempt) {
    this.#inbox = inbox;
    this.#phrases = phrases;
    this.#push = push;
    this.#attempt = attempt;
    // A summary comes after a change in any tab or device, and when the connection returns.
    inbox.addEventListener("summary", () => this.#refresh());
  }

  /** @param {boolean} shown */
  show(shown) {
    this.element.hidden = !shown;
    this.#state = this.#pushRefusal = null;
    this.#readFailed = false;
    this.#mutedPages = 1;
    this.#draw();
    this.#refresh();
  }

  /** @param {() => Promise<unknown>} step It must not fail. */
  #queue(step) {
    this.#unfinished++;
    this.#work = this.#work.then(async () => {
      await step();
      this.#unfinished--;
      this.#draw();
    });
  }

  #refresh() {
    if (this.element.hidden || this.#readQueued) return;
    this.#readQueued = true;
    this.#queue(async () => {
      this.#readQueued = false;
      try {
        this.#state = await this.#read();
        this.#readFailed = false;
      } catch {
        this.#readFailed = true;
      }
    });
  }

  /** @returns {Promise<State>} */
  async #read() {
    const { client } = this.#inbox;
    const [preferences, channels, pushIsOn, muted] = await Promise.all([
      client.get("/preferences"),
      client.get("/channels"),
      this.#push.isOn().catch(() => false), // A browser that blocks storage throws.
      this.#readMuted(),
      this.#inbox.learnTypes(),
    ]);
    return { preferences, channels, pushIsOn, muted };
  }

  async #readMuted() {
    /** @type {Page<Actor>} */
    let muted = await this.#inbox.client.get("/mutes");
    for (let pages = 1; pages < this.#mutedPages && muted.nextCursor; pages++) {
      const next = await this.#inbox.client.get("/mutes", { cursor: muted.nextCursor });
      muted = { items: [...muted.items, ...next.items], nextCursor: next.nextCursor };
    }
    return muted;
  }

  /** @param {() => Promise<unknown>} change */
  #change(change) {
    this.#queue(() => this.#attempt(change));
    this.#refresh();
  }

  /** @param {object} preferences */
  #save(preferences) {
    this.#change(async () => {
      const saved = await this.#inbox.client.send("PATCH", "/preferences", preferences);
      if (this.#state) this.#state.preferences = saved;
    });
  }

  /**
   * @param {boolean} on
   * @param {string} key
   */
  #switchPush(on, key) {
    this.#pushRefusal = null;
    this.#change(async () => {
      try {
        await (on ? this.#push.turnOn(key) : this.#push.turnOff());
      } catch (error) {
        if (!(error instanceof PushRefusal)) throw error;
        this.#pushRefusal = error;
      }
    });
  }

  #draw() {
    const state = this.#state;
    if (!state) {
      patch(this.element, this.#status());
      return;
    }
    patch(this.element, this.#typeTable(state), this.#whenAway(state), this.#mutedPeople(state));
    // A control keeps what the user did to it until that has been saved, or has failed.
    if (this.#unfinished === 0) this.#resetControls();
  }

  /** Makes each control show its attributes again, except a time that is being typed. */
  #resetControls() {
    for (const option of this.element.querySelectorAll("option")) option.selected = option.defaultSelected;
    for (const input of this.element.querySelectorAll("input")) {
      if (input.type === "checkbox") input.checked = input.defaultChecked;
      else if (!input.matches(":focus")) input.value = input.defaultValue;
    }
  }

  #status() {
    const phrases = this.#phrases;
    const retry = h("button", { class: "pill", name: "retry", onclick: () => this.#refresh() }, phrases.text("retry"));
    return h("div", { class: "status", role: "status" }, this.#readFailed ? [h("p", {}, phrases.text("settingsFailed")), retry] : phrases.text("loading"));
  }

  /** @param {State} state */
  #typeTable({ preferences, channels }) {
    const phrases = this.#phrases;
    /** @type {Record<string, boolean>} */
    const offered = { inbox: true, email: channels.email, push: Boolean(channels.pushKey) };
    const columns = Object.entries(CHANNEL_PHRASES)
      .filter(([channel]) => offered[channel])
      .map(([channel, phrase]) => ({ channel, title: phrases.text(phrase) }));

    const rows = this.#inbox.types.map(({ name: type, label }) => {
      const switches = preferences.types[type];
      if (!switches) return null;
      const cells = columns.map(({ channel, title }) => {
        const box = h("input", {
          type: "checkbox",
          name: channel === "inbox" ? type : `${type}/${channel}`,
          "aria-label": columns.length > 1 ? `${label}: ${title}` : label,
          checked: switches[channel],
          disabled: channel !== "inbox" && !switches.inbox, // A channel sends only what reaches the inbox.
          onchange: (/** @type {InputChange} */ { currentTarget }) => this.#save({ types: { [type]: { [channel]: currentTarget.checked } } }),
        });
        return h("td", {}, h("label", {}, box));
      });
      return h("tr", { "data-key": type }, h("th", { scope: "row" }, label), cells);
    });
    const titles = columns.map(({ title }) => h("th", { scope: "col" }, h("span", { class: columns.length === 1 && "spoken" }, title)));
    return h("table", {}, h("thead", {}, h("tr", {}, h("th", { scope: "col" }, phrases.text("notifyMeOf")), titles)), h("tbody", {}, rows));
  }

  /** @param {State} state */
  #whenAway({ preferences, channels: { email, pushKey, timeZone }, pushIsOn }) {
    if (!email && !pushKey) return null;
    const phrases = this.#phrases;
    const { digest, quietHours } = preferences;
    const options = Object.entries(DIGEST_PHRASES).map(([value, phrase]) => h("option", { value, selected: value === digest }, phrases.text(phrase)));
    const frequency = h("select", { name: "digest", onchange: ({ currentTarget }) => this.#save({ digest: currentTarget.value }) }, options);
    return h(
      "div",
      { class: "away" },
      h("h3", {}, phrases.text("whenAway")),
      pushKey && this.#push.supported && checkbox("push-here", phrases.text("pushHere"), pushIsOn, (on) => this.#switchPush(on, pushKey)),
      h("p", { class: "refusal", role: "alert" }, this.#pushRefusal && phrases.text(this.#pushRefusal.phrase)),
      email && setting("digest", phrases.text("digest"), frequency),
      checkbox("quiet", phrases.text("quietHours", { zone: timeZone }), quietHours !== null, (on) => this.#save({ quietHours: on ? USUAL_QUIET_HOURS : null })),
      quietHours && this.#quietTimes(quietHours),
    );
  }

  /** @param {QuietHours} hours */
  #quietTimes(hours) {
    const onchange = () => {
      const [from, to] = [...this.element.querySelectorAll("input")].filter((input) => input.type === "time").map((input) => input.value);
      if (from && to && from !== to) this.#save({ quietHours: { from, to } });
    };
    /** @type {(name: "from" | "to", label: string) => HTMLElement} */
    const field = (name, label) => h("label", {}, label, h("input", { type: "time", name: `quiet-${name}`, value: hours[name], onchange, onblur: () => this.#draw() }));
    return h("div", { class: "times" }, field("from", this.#phrases.text("quietFrom")), field("to", this.#phrases.text("quietTo")));
  }

  /** @param {State} state */
  #mutedPeople({ muted }) {
    const phrases = this.#phrases;
    const people = muted.items.map((user) => {
      const name = h("span", { id: `muted-${user.id}` }, phrases.nameOf(user));
      const unmute = () => this.#change(() => this.#inbox.change("DELETE", `/users/${user.id}/mute`));
      const button = h("button", { class: "pill", "aria-describedby": name.id, onclick: unmute }, phrases.text("unmute"));
      return h("li", { class: "setting", "data-key": user.id }, avatar(user), name, button);
    });
    const showMore = () => {
      this.#mutedPages++;
      this.#refresh();
    };
    return [
      h("h3", {}, phrases.text("mutedPeople")),
      h("ul", { class: "muted", "data-empty": phrases.text("nobodyMuted") }, people),
      muted.nextCursor && h("button", { class: "plain next", onclick: showMore }, phrases.text("showMore")),
    ];
  }
}

/**
 * @param {string} key
 * @param {string} label
 * @param {HTMLElement} control
 */
function setting(key, label, control) {
  return h("label", { class: "setting", "data-key": key }, h("span", {}, label), control);
}

/**
 * @param {string} name
 * @param {string} label
 * @param {boolean} checked
 * @param {(on: boolean) => void} change
 */
function checkbox(name, label, checked, change) {
  const onchange = (/** @type {InputChange} */ { currentTarget }) => change(currentTarget.checked);
  return setting(name, label, h("input", { type: "checkbox", name, checked, onchange }));
}
