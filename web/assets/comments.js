// Defines <tidings-comments>. This file is served at /comments.js, beside /assets/.
import { TidingsComments } from "./assets/comments/element.js";

if (!customElements.get("tidings-comments")) customElements.define("tidings-comments", TidingsComments);
