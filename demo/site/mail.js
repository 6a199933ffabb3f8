import { h } from "/assets/common/dom.js";
import { request } from "/assets/common/request.js";
import { backLink, refresh } from "./screen.js";
import { me } from "./session.js";
import { words } from "./words.js";

const MAILS = `/demo/as/${me.id}/mail`;

// Nothing tells a page that a mail has gone out, so this one keeps asking.
setInterval(() => location.hash === "#/mail" && refresh(), 2000);

/** The mails that the character would have been sent. */
export async function mailPage() {
  /** @type {{id: string, to: string, subject: string}[]} */
  const mails = await request(MAILS);
  const rows = mails.map(({ id, to, subject }) => {
    const address = `${MAILS}/${encodeURIComponent(id)}`;
    return h("li", { "data-key": id }, h("a", { href: address }, subject), h("p", {}, `${to} · `, h("a", { href: `${address}?plain` }, words.plainText)));
  });
  return [backLink(), h("section", { class: "mails card" }, h("h2", {}, words.mailTitle), h("p", {}, words.mailHint), h("ul", { class: "rows" }, rows))];
}
