import { h, webUrl } from "../shared/dom.js";

/**
 * Shows the Markdown that our OpenAPI file uses: paragraphs, headings, lists,
 * tables, fenced code, and the spans of {@link inline}.
 * @param {string} [markdown]
 * @returns {HTMLElement[]}
 */
export function prose(markdown = "") {
  return markdown.split(/^```.*\n?/m).flatMap((part, index) => {
    if (index % 2 === 1) return [h("pre", {}, part.trimEnd())];
    return part.split(/\n\s*\n|(?<=^#.*)\n/m).map((text) => text.trim()).filter(Boolean).map(block);
  });
}

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
function block(text) {
  if (text.startsWith("#")) return h("h3", {}, inline(text.replace(/^#+/, "")));
  if (text.startsWith("- ")) return h("ul", {}, text.split(/^- /m).slice(1).map((item) => h("li", {}, inline(item))));
  if (!text.startsWith("|")) return h("p", {}, inline(text));
  const [head, , ...rows] = text.split("\n").map((line) => line.split("|").slice(1, -1));
  /** @type {(tag: "th" | "td", cells: string[]) => HTMLElement} */
  const row = (tag, cells) => h("tr", {}, cells.map((cell) => h(tag, {}, inline(cell))));
  return h("table", {}, row("th", head), rows.map((cells) => row("td", cells)));
}

/**
 * Shows code spans, bold text and links.
 * @param {string} [text]
 */
export function inline(text = "") {
  return text.split(/(`[^`]+`|\*\*[^*]+\*\*|\[[^\]]+\]\([^)]+\))/).map((part, index) => {
    if (index % 2 === 0) return part;
    if (part.startsWith("`")) return h("code", {}, part.slice(1, -1));
    if (part.startsWith("*")) return h("strong", {}, part.slice(2, -2));
    const [label, address] = part.slice(1, -1).split("](");
    return h("a", { href: address.startsWith("#") ? address : webUrl(address) }, label);
  });
}
