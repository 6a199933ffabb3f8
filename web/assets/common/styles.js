const dark = `
  color-scheme: dark;
  --accent: var(--tidings-accent, #9aa5ff);
  --surface: var(--tidings-background, #1c1e27);
  --text: var(--tidings-text, #e9eaf1);
  --danger: #ff8199;
`;

/**
 * What the components' styles have in common. An element of the class `themed` gets the theme's colours.
 * A constructed sheet needs no request, and no exception in the page's Content-Security-Policy.
 */
export const sharedStyles = new CSSStyleSheet();

sharedStyles.replaceSync(`
:host([hidden]), [hidden] { display: none !important; }
* { box-sizing: border-box; }
h2, h3, p, ul { margin: 0; padding: 0; }
ul { list-style: none; }
button { border: 0; padding: 0; background: none; color: inherit; font: inherit; cursor: pointer; }
svg { width: 20px; height: 20px; fill: none; stroke: currentColor; stroke-width: 1.8; stroke-linecap: round; stroke-linejoin: round; }
.spoken { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%); white-space: nowrap; }

.themed {
  color-scheme: light;
  --accent: var(--tidings-accent, #4650d8);
  --surface: var(--tidings-background, #fff);
  --text: var(--tidings-text, #1b1d29);
  --danger: #c41e42;
  --soft: color-mix(in srgb, var(--text) 68%, var(--surface));
  --line: color-mix(in srgb, var(--text) 11%, var(--surface));
  --wash: color-mix(in srgb, var(--text) 5%, var(--surface));
  --tint: color-mix(in srgb, var(--accent) 7%, var(--surface));
  background: var(--surface); color: var(--text);
  font: 400 14px/1.45 var(--tidings-font, system-ui, -apple-system, "Segoe UI", "PingFang SC", "Microsoft YaHei", "Noto Sans CJK SC", sans-serif);
  text-align: start; text-transform: none; white-space: normal; letter-spacing: normal;
}
:host([theme="dark"]) .themed { ${dark} }
@media (prefers-color-scheme: dark) { :host(:not([theme="light"])) .themed { ${dark} } }

.plain { padding: 6px 10px; border-radius: 8px; color: var(--accent); font-size: 13px; font-weight: 600; }
.plain[aria-disabled="true"] { color: var(--soft); font-weight: 400; cursor: default; }

.avatar {
  position: relative; display: grid; flex: none; place-items: center; width: 40px; height: 40px; overflow: hidden; border-radius: 50%;
  background: hsl(var(--hue) 70% 87%); color: hsl(var(--hue) 60% 25%); font-size: 16px; font-weight: 700; line-height: 1;
}
.avatar img { position: absolute; inset: 0; width: 100%; height: 100%; object-fit: cover; }
`);
