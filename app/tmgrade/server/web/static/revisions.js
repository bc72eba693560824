// Tells an open page of a new revision, with a link to what needs answering instead.

import { ask } from "./saving.js";

const POLL_MS = 3000;
const notice = document.querySelector("#replaced");

// A screen reader would read out the same words each time that they were set.
function write(element, text) {
  if (text && text !== element.textContent) element.textContent = text;
}

async function watch() {
  const reply = document.hidden ? null : await ask(notice.dataset.source).catch(() => null);
  if (reply) notice.hidden = !reply.successor;
  if (reply?.successor) notice.querySelector("a").href = reply.successor;
  write(notice.querySelector("a"), reply?.label);
  write(notice.querySelector("span"), reply?.notice);
  setTimeout(watch, POLL_MS);
}

setTimeout(watch, POLL_MS);
