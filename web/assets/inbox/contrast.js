/** WCAG's least contrast for an icon. */
const LEAST_CONTRAST = 3;

/**
 * Keeps the bell visible on a bar that colours only its own links, as Bootstrap's dark navbar does.
 * There the colour that the bell inherits is the page's, which is as dark as the bar.
 * @param {HTMLElement} host
 * @param {HTMLElement} content Gets white or black when the host's colour cannot be seen.
 * @param {AbortSignal} signal
 */
export function keepVisible(host, content, signal) {
  const adjust = () => (content.style.color = replacementColor(host));
  adjust();
  // These are how sites change their theme.
  const observer = new MutationObserver(adjust);
  for (const element of [document.documentElement, document.body]) observer.observe(element, { attributes: true });
  signal.addEventListener("abort", () => observer.disconnect());
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", adjust, { signal });
  addEventListener("load", adjust, { signal });
  addEventListener("transitionend", ({ target }) => target instanceof Node && target.contains(host) && adjust(), { signal });
}

/**
 * @param {HTMLElement} host
 * @returns {string} Empty if the host's colour will do, or if what is behind it is not a plain colour.
 */
function replacementColor(host) {
  for (let element = /** @type {HTMLElement | null} */ (host); element; element = element.parentElement) {
    const { backgroundColor, backgroundImage } = getComputedStyle(element);
    const background = measure(backgroundColor);
    if (background.opacity > 0.5) {
      const color = measure(getComputedStyle(host).color);
      if (contrast(color.luminance, background.luminance) >= LEAST_CONTRAST) return "";
      return contrast(1, background.luminance) >= LEAST_CONTRAST ? "#fff" : "#000";
    }
    if (backgroundImage !== "none") break;
  }
  return "";
}

/** @type {(a: number, b: number) => number} The ratio between two luminances. */
const contrast = (a, b) => (Math.max(a, b) + 0.05) / (Math.min(a, b) + 0.05);

/**
 * Paints the colour, which turns every notation of CSS into red, green and blue.
 * @param {string} color
 */
function measure(color) {
  const canvas = /** @type {OffscreenCanvasRenderingContext2D} */ (new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true }));
  canvas.fillStyle = color;
  canvas.fillRect(0, 0, 1, 1);
  const [red, green, blue, opacity] = Array.from(canvas.getImageData(0, 0, 1, 1).data, (channel) => channel / 255);
  return { luminance: 0.2126 * red ** 2.2 + 0.7152 * green ** 2.2 + 0.0722 * blue ** 2.2, opacity };
}
