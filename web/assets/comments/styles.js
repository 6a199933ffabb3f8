export const styles = new CSSStyleSheet();

styles.replaceSync(`
:host { display: block; }
.thread { position: relative; padding: 16px 20px; border-radius: 14px; font-size: 15px; container-type: inline-size; overflow-wrap: anywhere; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 1px; }
.content-area:focus-visible, .target:focus-visible { outline: 0; }
a { color: inherit; text-decoration: none; }
a:hover { text-decoration: underline; }
svg { flex: none; width: 17px; height: 17px; }
select, textarea { border: 1px solid color-mix(in srgb, var(--text) 22%, var(--surface)); border-radius: 9px; background: var(--surface); color: inherit; font: inherit; }

.heading { display: flex; align-items: center; justify-content: space-between; gap: 12px; margin-bottom: 4px; }
h2 { font-size: 17px; font-weight: 700; }
select { padding: 5px 8px; font-size: 13px; }
.notice { display: flex; flex-wrap: wrap; align-items: center; justify-content: center; gap: 4px 8px; margin-block: 10px; padding: 14px; border-radius: 10px; background: var(--wash); color: var(--soft); font-size: 14px; }
.none { padding-block: 24px; background: none; }
.problem { color: var(--danger); font-size: 13px; }
.content-area > .problem { margin-block: 10px; padding: 10px 14px; border-radius: 10px; background: color-mix(in srgb, var(--danger) 8%, var(--surface)); }

.quiet, .primary { display: inline-flex; flex: none; align-items: center; gap: 5px; min-height: 30px; padding: 0 8px; border-radius: 8px; color: var(--soft); font-size: 13px; }
button.quiet:hover, .plain:hover { background: var(--line); }
button.quiet:hover { color: var(--text); }
.primary { min-height: 34px; padding: 0 16px; background: var(--accent); color: var(--surface); font-size: 14px; font-weight: 600; }
.danger { background: var(--danger); }
[aria-disabled="true"] { cursor: default; }
.primary[aria-disabled="true"] { opacity: .6; }
button.like[aria-pressed="true"] { color: var(--danger); }
.like[aria-pressed="true"] svg { fill: currentColor; }

.top-level > li { padding: 6px 0; }
.top-level > li + li { border-top: 1px solid var(--line); }
.comment { display: flex; gap: 12px; margin-inline: -10px; padding: 10px 10px 2px; border-radius: 10px; scroll-margin: 80px; }
.target { background: var(--tint); box-shadow: inset 3px 0 var(--accent); }
.comment > .avatar { width: 36px; height: 36px; font-size: 15px; }
.body { flex: 1; min-width: 0; }
.byline { display: flex; flex-wrap: wrap; align-items: center; gap: 2px 8px; color: var(--soft); font-size: 13px; }
.author { color: var(--text); font-size: 14px; font-weight: 600; }
.mark { display: inline-flex; align-items: center; gap: 3px; padding: 0 8px; border-radius: 10px; font-size: 12px; font-weight: 600; line-height: 20px; }
.mark svg { width: 13px; height: 13px; }
.pinned { background: color-mix(in srgb, var(--accent) 11%, var(--surface)); color: var(--accent); }
.held { background: color-mix(in srgb, #f5a623 24%, var(--surface)); color: var(--text); }
.content { margin-top: 2px; overflow: hidden; line-height: 1.55; white-space: pre-wrap; }
.mention { color: var(--accent); font-weight: 600; }
.placeholder { padding-bottom: 8px; color: var(--soft); font-size: 14px; font-style: italic; }
.actions { display: flex; flex-wrap: wrap; gap: 0 2px; min-height: 8px; margin-inline-start: -8px; }
.confirmation { display: flex; flex-wrap: wrap; align-items: center; justify-content: end; gap: 6px; margin: 4px 0 8px; padding: 8px 8px 8px 14px; border-radius: 10px; background: var(--wash); font-size: 14px; }
.confirmation p { flex: 1 1 180px; }
.replies { margin-inline-start: 48px; }
.replies .comment { gap: 10px; padding-top: 7px; }
.replies .comment > .avatar { width: 28px; height: 28px; font-size: 12px; }
.paging { margin-block: 4px; text-align: center; }
.replies .paging { margin-inline-start: -10px; text-align: start; }

.form { display: grid; grid-template-columns: minmax(0, 1fr); gap: 6px; margin-block: 6px 8px; scroll-margin: 16px; }
.new-comment { margin-top: 10px; }
label { color: var(--soft); font-size: 13px; font-weight: 600; }
.field { position: relative; }
textarea { display: block; width: 100%; min-height: 68px; max-height: 50vh; padding: 9px 12px; field-sizing: content; resize: vertical; }
textarea::placeholder { color: var(--soft); }
textarea:focus-visible { outline-offset: -1px; }
.buttons { display: flex; align-items: center; gap: 6px; }
.buttons .problem { flex: 1; }
.suggestions {
  position: absolute; z-index: 1; top: calc(100% + 4px); width: min(300px, 100%); padding: 4px; scroll-margin: 8px;
  border: 1px solid var(--line); border-radius: 10px; background: var(--surface); box-shadow: 0 10px 30px -8px #0a0c2047; font-size: 14px;
}
.suggestions li { display: flex; align-items: center; gap: 8px; padding: 6px 8px; border-radius: 7px; cursor: pointer; }
.suggestions li:hover, .suggestions [aria-selected="true"] { background: var(--line); }
.suggestions .avatar { width: 24px; height: 24px; font-size: 11px; }
.suggestions b, .username { overflow: hidden; text-overflow: ellipsis; white-space: nowrap; }
.username { color: var(--soft); font-size: 13px; }

@container (max-width: 460px) {
  .comment { gap: 10px; }
  .replies { margin-inline-start: 18px; }
}
@media (max-width: 520px) {
  .thread { padding-inline: 14px; }
  .quiet, .primary { min-height: 38px; }
  textarea, select { font-size: 16px; } /* Safari on a phone zooms in on anything smaller. */
}
@media (forced-colors: active) {
  .target, .primary, .suggestions [aria-selected="true"] { outline: 1px solid; }
}
`);
