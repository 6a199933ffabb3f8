/** What Swagger UI leaves out, and screen readers or the keyboard need. An empty label lets the visible text count. */
const MISSING_ATTRIBUTES = {
  ".info .title": { "aria-level": "1" },
  ".auth-container h6": { "aria-level": "5" },
  ".auth-btn-wrapper button": { "aria-label": "" },
  ".close-modal": { "aria-label": "Close" },
  ".copy-to-clipboard button": { "aria-label": "Copy" },
  ".parameters-col_description select": { "aria-label": "Value" },
  ".highlight-code pre": { tabindex: "0" },
  ".operation-filter-input": { placeholder: "Search paths, descriptions and fields" },
};

/**
 * Adds the missing attributes whenever Swagger UI draws something under `root`.
 * @param {Element} root
 */
export function labelControls(root) {
  function label() {
    for (const [selector, attributes] of Object.entries(MISSING_ATTRIBUTES)) {
      for (const element of root.querySelectorAll(selector)) {
        for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
      }
    }
  }
  new MutationObserver(label).observe(root, { childList: true, subtree: true });
}

/**
 * A plugin that draws an operation's path as text. Swagger UI puts a link inside the operation's button,
 * where a screen reader cannot reach it.
 * @param {{React: any}} system
 */
export function pathsAsText({ React }) {
  /** @param {{text: string}} properties */
  const DeepLink = ({ text }) => React.createElement("span", null, text);
  return { components: { DeepLink } };
}
