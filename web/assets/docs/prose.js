import { h, webUrl } from "../common/dom.js";

/**
 * Shows the Markdown that our OpenAPI file uses: paragraphs, lists, and the spans of {@link inline}.
 * @param {string} [markdown]
 * @returns {HTMLElement[]}
 */
export function prose(markdown = "") {
  const blocks = markdown.split(/\n\s*\n/).map((text) => text.trim()).filter(Boolean);
  return blocks.map((text) => {
    if (!text.startsWith("- ")) return h("p", {}, inline(text));
    return h("ul", {}, text.split(/^- /m).slice(1).map((item) => h("li", {}, inline(item))));
  });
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
