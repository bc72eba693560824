// A step of a review works without this file. It adds saving as you go, drafts and shortcuts.

import { Draft, entered, readDraft } from "./drafts.js";
import { shortcuts } from "./review-keys.js";
import { dropStored, failureNotice, post, protect, showFailure } from "./saving.js";

const TYPING_PAUSE_MS = 1000;

const form = document.querySelector("[data-review]");
const here = document.querySelector(".steps [aria-current]");
const draft = new Draft(form);
const acceptShortcuts = shortcuts(form, saveAfterPause);

let isStored = true;
let failure = null;
let typing = null;
let saving = Promise.resolve(null);

function say(text) {
  form.querySelector("output").textContent = text;
  form.querySelector("output").classList.toggle("failed", failure !== null);
  here.classList.toggle("draft", !isStored);
  showFailure(failure, draft);
}

// Returns whether the form took in something from another tab.
function noteInput() {
  isStored = false;
  const hasChanged = draft.keep();
  say(failure ? "Not saved." : "Saving…");
  return hasChanged;
}

// Gives the service's reply, or null if the save failed.
async function send() {
  acceptShortcuts();
  try {
    const reply = await post(form, draft);
    const isOvertaken = entered(form) !== reply.sent;
    failure = null;
    form.elements.seen.value = reply.seen;
    here.classList.toggle("done", reply.done);
    if (noteInput()) return send();
    if (isOvertaken) return reply;
    isStored = reply.all_stored;
    if (isStored) draft.drop();
    say(isStored ? reply.lacking || "Saved." : `${draft.isKept ? "Kept as a draft." : "Not saved yet."} ${reply.lacking}`);
    return reply;
  } catch (error) {
    failure = error;
    noteInput();
    return null;
  }
}

// One save at a time, so that the last answer is the one kept.
function save() {
  clearTimeout(typing);
  typing = null;
  return (saving = saving.then(send));
}

function saveAfterPause() {
  noteInput();
  clearTimeout(typing);
  typing = setTimeout(save, TYPING_PAUSE_MS);
}

// Keys pressed while the next page loads must not reach this one.
async function leave(destination) {
  form.inert = true;
  const address = await destination;
  if (address) return location.assign(address);
  form.inert = false;
  if (failure) failureNotice.focus();
}

form.addEventListener("input", ({ target }) => {
  acceptShortcuts();
  saveAfterPause();
  if (!target.matches("textarea")) save();
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  leave(save().then((reply) => reply && !reply.lacking && reply.next));
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[href^='/']");
  // Whoever has been told of a failure may still go.
  if (!link || failure || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  leave((typing ? save() : saving).then(() => !failure && link.href));
});

addEventListener("online", () => failure && save());
document.addEventListener("visibilitychange", () => typing && save());
protect(form, draft, { isStored: () => isStored, save });

const others = [...document.querySelectorAll(".steps a:not([aria-current])")];
dropStored(others.map((step) => step.dataset.draft), () => {
  for (const step of others) step.classList.toggle("draft", Boolean(readDraft(step.dataset.draft)));
});
draft.follow(() => {
  noteInput();
  save();
});
