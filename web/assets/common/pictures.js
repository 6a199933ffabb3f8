import { h, webUrl } from "./dom.js";
/** @import { Actor } from "./types.js" */

const SVG = "http://www.w3.org/2000/svg";

/** Outlines on a 24 by 24 grid. */
const TYPE_ICONS = {
  like: "M12 20l-7.2-7.3a4.7 4.7 0 0 1 7.2-6 4.7 4.7 0 0 1 7.2 6z",
  comment: "M6 5h12a2 2 0 0 1 2 2v8a2 2 0 0 1-2 2h-7l-4 3.5V17H6a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2z",
  reply: "M9 6l-5 5 5 5M4 11h10a6 6 0 0 1 6 6v1",
  mention: "M16 12a4 4 0 1 0-8 0 4 4 0 0 0 8 0v1a2.5 2.5 0 0 0 5 0v-1a9 9 0 1 0-4 7.5",
  follow: "M12 5v14M5 12h14",
  post: "M5 7h14M5 12h14M5 17h8",
  announcement: "M4 10v4h4l8 5V5l-8 5zM19.5 10v4",
};

const ICONS = {
  ...TYPE_ICONS,
  bell: "M4.5 17.5h15L18 14.5V10a6 6 0 0 0-12 0v4.5zM10 20.5a2.5 2.5 0 0 0 4 0",
  more: "M5 12a.6.6 0 1 0 0-.1M11.4 12a.6.6 0 1 0 0-.1M17.8 12a.6.6 0 1 0 0-.1",
  settings: "M4 8h9a2.2 2.2 0 1 0 0-.1M17.5 8H20M4 16h2.5a2.2 2.2 0 1 0 0-.1M11 16h9",
  pin: "M9 4h6l-.5 6 3.5 4H6l3.5-4zM12 14v6",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  close: "M6 6l12 12M18 6L6 18",
};

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(document.createElementNS(SVG, "path")).setAttribute("d", ICONS[name]);
  return svg;
}

/**
 * A forum's own types get the bell, whatever they are called.
 * @param {string} type
 */
export function typeIcon(type) {
  return icon(Object.hasOwn(TYPE_ICONS, type) ? /** @type {keyof typeof TYPE_ICONS} */ (type) : "bell");
}

/**
 * The user's picture, over an initial that shows if there is none or it fails to load.
 * @param {Actor} actor
 */
export function avatar(actor) {
  const [initial] = actor.displayName || actor.username || "?";
  // Steps of the golden angle give neighbouring ids distant colours.
  const hue = (Number(actor.id.slice(-6)) * 137.5 + 100) % 360;
  const src = webUrl(actor.avatarUrl);
  return h(
    "span",
    { class: "avatar", "aria-hidden": "true", style: `--hue: ${hue}` },
    initial.toUpperCase(),
    src && h("img", { alt: "", loading: "lazy", referrerpolicy: "no-referrer", onload: hideIfBroken, onerror: hideIfBroken, src }),
  );
}

/** @param {Event} event */
function hideIfBroken({ type, target }) {
  /** @type {HTMLElement} */ (target).hidden = type === "error";
}
