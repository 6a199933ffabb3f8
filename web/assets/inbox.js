// Defines <tidings-inbox>. This file is served at /inbox.js, beside /assets/.
import { TidingsInbox } from "./assets/inbox/element.js";

if (!customElements.get("tidings-inbox")) customElements.define("tidings-inbox", TidingsInbox);
