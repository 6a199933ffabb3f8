import { oneAtATime } from "../common/clicks.js";
import { h, messageOf } from "../common/dom.js";
import { RequestError } from "../common/request.js";
import { count, countOf, dialog } from "./parts.js";

/**
 * @import { Actor } from "./api.js"
 * @import { Session } from "./parts.js"
 */

const MAX_ID = 2n ** 63n - 1n;
const IDS_PER_REQUEST = 100;
// Before sending, this many ids are looked up. Afterwards the list counts the unregistered among all of them.
const CHECKED_IDS = 1000;
const SHOWN_NAMES = 10;

/** The label of each field, by the name that the API's errors start with. */
const LABELS = { title: "Title", body: "Text", url: "Link", userIds: "User ids" };

// crypto.randomUUID is missing on plain HTTP.
const randomKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/**
 * @param {string} text
 * @throws {Error} In the API's manner, if the text is not a list of ids.
 */
function parseIds(text) {
  const ids = [...new Set(text.split(/[\s,;，、；]+/).filter(Boolean))];
  const wrong = ids.find((id) => !/^[1-9]\d*$/.test(id) || BigInt(id) > MAX_ID);
  if (wrong) throw new Error(`userIds must be whole numbers, such as 111. “${wrong}” is not one`);
  if (ids.length === 0) throw new Error("userIds must hold at least one id");
  return ids;
}

/** @param {string[]} names */
function firstOf(names) {
  const more = names.length - SHOWN_NAMES;
  return names.slice(0, SHOWN_NAMES).join(", ") + (more > 0 ? ` and ${count(more)} more` : "");
}

/**
 * Says who the ids are, since a mistyped id is as valid as any other.
 * @param {Session} session
 * @param {string[]} ids
 */
async function describeUsers(session, ids) {
  const checked = ids.slice(0, CHECKED_IDS);
  /** @type {Map<string, string>} */
  const names = new Map();
  for (let i = 0; i < checked.length; i += IDS_PER_REQUEST) {
    /** @type {{items: Actor[]}} */
    const { items } = await session.call("GET", `/users?ids=${checked.slice(i, i + IDS_PER_REQUEST).join(",")}`);
    for (const { id, username } of items) {
      if (username) names.set(id, username);
    }
  }
  const unknown = checked.filter((id) => !names.has(id));
  return [
    names.size > 0 && h("p", {}, `Registered: ${firstOf([...names.values()])}`),
    unknown.length > 0 && h("p", { class: "warn" }, `Not registered, so perhaps mistyped: ${firstOf(unknown)}`),
    checked.length < ids.length && h("p", { class: "soft" }, `Only the first ${count(CHECKED_IDS)} ids were checked.`),
  ];
}

/**
 * The form for a new announcement.
 * @param {Session} session
 */
export function composer(session) {
  const fields = {
    title: h("input", { id: "title", required: true }),
    body: h("textarea", { id: "body", rows: 2 }),
    url: h("input", { id: "url", placeholder: "/notices/7" }),
    userIds: h("input", { id: "users", required: true, placeholder: "111, 112" }),
  };
  const everyone = h("input", { id: "everyone", type: "checkbox", onchange: () => { fields.userIds.disabled = everyone.checked; } });
  const problem = h("p", { class: "bad", role: "alert" });
  /** @type {Map<string, string>} The Idempotency-Key of each message that is not known to have gone out. */
  const keys = new Map();

  /** @param {object} message */
  async function send(message) {
    const text = JSON.stringify(message);
    const key = keys.get(text) ?? randomKey();
    keys.set(text, key);
    try {
      await session.call("POST", "/announcements", message, { "Idempotency-Key": key });
    } catch (error) {
      if (!(error instanceof RequestError && error.mayHaveSucceeded)) throw error;
      const advice = "It may have gone out all the same. Look in the list, or send it again unchanged: nobody gets it twice.";
      throw new Error(`${error.message.replace(/\.?$/, ".")} ${advice}`, { cause: error });
    }
    keys.delete(text);
  }

  async function submit() {
    const text = { title: fields.title.value, body: fields.body.value, url: fields.url.value.trim() };
    const userIds = everyone.checked ? null : parseIds(fields.userIds.value);
    const question = [
      h("p", {}, `“${text.title}” goes to ${userIds ? countOf(userIds.length, "user") : "every registered user"}.`),
      ...(userIds ? await describeUsers(session, userIds) : []),
    ];
    if (!await dialog("Send this announcement?", question, "Send")) return;
    await send(userIds ? { ...text, userIds } : { ...text, all: true });
    form.reset();
    fields.userIds.disabled = false;
    session.tell("The announcement is on its way.");
    await session.refresh();
  }

  /**
   * Shows an error. If it is about a field, it names the field as the form does, and moves the focus there.
   * @param {unknown} error
   */
  function explain(error) {
    const message = messageOf(error);
    const name = /** @type {keyof typeof LABELS} */ (message.split(" ", 1)[0]);
    if (!Object.hasOwn(LABELS, name)) {
      problem.textContent = message;
      return;
    }
    problem.textContent = `${message.replace(name, LABELS[name])}.`;
    fields[name].ariaInvalid = "true";
    fields[name].focus();
  }

  const submitOnce = oneAtATime(() => {
    problem.textContent = "";
    for (const field of Object.values(fields)) field.ariaInvalid = null;
    return submit().catch(explain);
  });
  /** @param {Event} event */
  function onsubmit(event) {
    event.preventDefault();
    return submitOnce(event);
  }
  const form = h("form", { onsubmit },
    h("label", {}, LABELS.title, fields.title),
    h("label", {}, `${LABELS.body} (optional)`, fields.body),
    h("div", { class: "pair" }, h("label", {}, `${LABELS.url} (optional)`, fields.url), h("label", {}, LABELS.userIds, fields.userIds)),
    problem,
    h("footer", {}, h("label", { class: "check" }, everyone, "Send to everyone"), h("button", { class: "primary" }, "Send")));
  return form;
}
