export const styles = new CSSStyleSheet();

styles.replaceSync(`
:host { display: inline-block; vertical-align: middle; }

.bell { position: relative; display: grid; place-items: center; width: 40px; height: 40px; border-radius: 50%; }
.bell:hover, .bell:has(+ :popover-open) { background: color-mix(in srgb, currentColor 10%, transparent); }
.bell svg { width: 25px; height: 25px; transform-origin: 50% 15%; }
.badge {
  position: absolute; top: -1px; right: -4px; min-width: 16px; padding: 0 4px; border-radius: 8px;
  background: var(--tidings-badge, #dc2646); color: #fff; font: 700 11px/16px system-ui, sans-serif;
}
.badge:empty, .count:empty, .status:empty { display: none; }
@keyframes ring { 20%, 60% { rotate: 16deg; } 40%, 80% { rotate: -14deg; } }
@keyframes appear { from { opacity: 0; translate: 0 -6px; } }
@media (prefers-reduced-motion: no-preference) {
  .ringing svg { animation: ring .7s ease-in-out; }
  .panel { animation: appear .12s ease-out; }
}

.panel {
  --width: 420px;
  --top: clamp(8px, var(--bell-bottom) + 8px, 100dvh - 360px);
  position: fixed;
  inset: var(--top) auto auto clamp(8px, var(--bell-right) - var(--width) + 8px, 100vw - var(--width) - 8px);
  width: var(--width); max-height: min(660px, 100dvh - var(--top) - 16px);
  flex-direction: column; margin: 0; padding: 0; overflow: hidden;
  border: 1px solid var(--line); border-radius: 14px; outline: 0;
  box-shadow: 0 18px 50px -10px #0a0c2047, 0 2px 8px #0a0c2014;
}
.panel:popover-open { display: flex; }
.panel :focus-visible { outline: 2px solid var(--accent); outline-offset: -2px; }

header { display: flex; align-items: center; gap: 2px; padding: 10px 10px 6px 16px; }
h2 { flex: 1; font-size: 17px; font-weight: 700; }
.icon { display: grid; place-items: center; width: 34px; height: 34px; border-radius: 8px; color: var(--soft); }
.icon:hover, .icon[aria-pressed="true"], .icon[aria-expanded="true"], .pill:hover { background: var(--line); color: var(--text); }
.pill {
  max-width: 100%; padding: 4px 11px; border: 1px solid var(--line); border-radius: 8px; background: var(--surface);
  font-size: 13px; overflow: hidden; text-overflow: ellipsis; white-space: nowrap;
}

.filters { display: flex; flex: none; flex-wrap: wrap; gap: 6px; max-height: 140px; padding: 3px 16px 12px; overflow-y: auto; scrollbar-width: thin; }
.chip { padding: 3px 11px; border-radius: 14px; background: var(--wash); font-size: 13px; overflow-wrap: anywhere; }
.chip:hover { background: var(--line); }
.chip[aria-pressed="true"] { background: var(--text); color: var(--surface); }
.panel .chip:focus-visible { outline-offset: 1px; }
.count { margin-inline-start: 5px; color: var(--accent); font-size: 12px; font-weight: 700; }
[aria-pressed="true"] .count { color: inherit; }

.scroll { flex: 1 1 auto; min-height: 0; overflow-y: auto; overscroll-behavior: contain; scrollbar-width: thin; border-top: 1px solid var(--line); }
.status { display: grid; justify-items: center; gap: 8px; padding: 44px 16px; color: var(--soft); }
.status svg { width: 36px; height: 36px; stroke-width: 1.2; }
.next { display: block; margin: 8px auto; }
.offline:not(:empty) { padding: 5px 16px; background: color-mix(in srgb, #f5a623 22%, var(--surface)); font-size: 13px; }
.toast:not(:empty) { order: 1; display: flex; align-items: center; min-height: 44px; padding: 6px 8px 6px 16px; border-top: 1px solid var(--line); background: var(--wash); }
.toast span { flex: 1; min-width: 0; overflow-wrap: anywhere; }

.item { position: relative; --row: var(--surface); --kind: #8a4fd3; background: var(--row); }
.item + .item { border-top: 1px solid var(--line); }
.item.unread { --row: var(--tint); }
.item:hover { --row: var(--wash); }
.item.unread::before { content: ""; position: absolute; top: 28px; left: 5px; width: 7px; height: 7px; border-radius: 50%; background: var(--accent); }
.item[data-type="reply"], .item[data-type="comment"] { --kind: #4f5be0; }
.item[data-type="like"] { --kind: #e5335d; }
.item[data-type="mention"] { --kind: #c76a06; }
.item[data-type="follow"] { --kind: #12915f; }
.item[data-type="post"], .item[data-type="announcement"] { --kind: #0b84b8; }
.link { display: flex; gap: 13px; padding: 12px 46px 11px 17px; color: var(--soft); text-decoration: none; cursor: pointer; }
.unread .text { color: var(--text); font-weight: 500; }
.more { position: absolute; top: 8px; right: 10px; }
.body { display: grid; flex: 1; gap: 3px; min-width: 0; }
.text, .excerpt { display: -webkit-box; -webkit-box-orient: vertical; -webkit-line-clamp: 6; overflow: hidden; overflow-wrap: anywhere; }
.excerpt { -webkit-line-clamp: 2; padding-inline-start: 8px; border-inline-start: 2px solid color-mix(in srgb, var(--text) 18%, transparent); font-size: 13px; }
[data-type="announcement"] .excerpt { display: block; white-space: pre-line; }
.meta { display: flex; align-items: center; gap: 8px; font-size: 12px; }
.tray { display: flex; flex-wrap: wrap; gap: 6px; padding: 0 16px 12px 70px; }

.face { position: relative; flex: none; width: 40px; height: 40px; }
.kind { position: absolute; right: -5px; bottom: -4px; display: grid; place-items: center; width: 22px; height: 22px; border: 2px solid var(--row); border-radius: 50%; background: var(--kind); color: #fff; }
.kind svg { width: 12px; height: 12px; stroke-width: 2.8; }
[data-type="like"] .kind svg, [data-type="comment"] .kind svg { fill: currentColor; stroke-width: 1; }
.alone .kind { inset: 0; width: auto; height: auto; border: 0; }
.alone .kind svg { width: 22px; height: 22px; stroke-width: 1.8; }
.avatars { display: flex; align-items: center; }
.avatars .avatar { width: 24px; height: 24px; margin-inline: -2px; border: 2px solid var(--row); font-size: 10px; }
.others { margin-inline-start: 5px; font-weight: 700; }

.settings { padding-bottom: 10px; }
h3 { padding: 14px 16px 4px; color: var(--soft); font-size: 12px; font-weight: 700; }
.setting { display: flex; align-items: center; gap: 10px; padding: 7px 16px; }
.setting span:not(.avatar) { flex: 1; min-width: 0; overflow-wrap: anywhere; }
.setting .avatar { width: 28px; height: 28px; font-size: 12px; }
.settings [type="checkbox"] { width: 17px; height: 17px; margin: 0; accent-color: var(--accent); }
.settings select, .settings [type="time"] { padding: 4px 8px; border: 1px solid var(--line); border-radius: 8px; background: var(--surface); color: inherit; font: inherit; }
.settings table { width: 100%; border-collapse: collapse; }
.settings th { padding: 7px 0; font-weight: 400; overflow-wrap: anywhere; }
.settings th:first-child { padding-inline: 16px 8px; text-align: start; }
.settings thead th { padding-block: 14px 4px; color: var(--soft); font-size: 12px; font-weight: 700; }
.settings td { width: 49px; padding: 0; }
.settings td label { display: grid; place-items: center; min-height: 34px; }
.times { display: flex; flex-wrap: wrap; gap: 6px 14px; padding: 2px 16px 6px; }
.times label { display: flex; align-items: center; gap: 8px; }
.refusal:not(:empty) { padding: 0 16px 6px; color: var(--soft); font-size: 13px; }
.muted:empty::after { content: attr(data-empty); display: block; padding: 7px 16px; color: var(--soft); }

@media (max-width: 520px) {
  .panel { inset: 0; width: 100%; height: 100dvh; max-height: none; border: 0; border-radius: 0; font-size: 15px; }
  .icon { width: 44px; height: 44px; }
  .more { top: 4px; right: 4px; }
  .chip, .pill { padding-block: 7px; border-radius: 18px; }
}
@media (forced-colors: active) {
  .item.unread::before { background: Highlight; forced-color-adjust: none; }
  .chip[aria-pressed="true"] { outline: 2px solid; }
}
`);
