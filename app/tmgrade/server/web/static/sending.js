// A form that is sent whole. It keeps a draft, and moves on only once the service has stored the answer.

import { Draft, entered } from "./drafts.js";
import { failureNotice, post, protect, showFailure } from "./saving.js";

const form = document.querySelector("[data-send]");
const status = form.querySelector("output");
const draft = new Draft(form);
const said = () => entered(form).replace(/^seen=[^&]*/, "");
const served = { fields: said(), status: status.textContent };
let isStored = true;

function noteInput() {
  const hasChanged = draft.keep();
  isStored = said() === served.fields;
  if (isStored) draft.drop();
  status.textContent = isStored ? served.status : `Not saved yet.${draft.isKept ? " Kept as a draft." : ""}`;
  return hasChanged;
}

async function send() {
  if (noteInput()) throw { detail: "Another tab has changed this draft. Read it, then save again." };
  // Keys pressed while the next page loads must not reach this one.
  form.inert = true;
  const reply = await post(form, draft);
  isStored = true;
  draft.drop();
  location.assign(reply.next);
}

form.addEventListener("input", noteInput);
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (form.inert) return;
  send().catch((failure) => {
    form.inert = false;
    showFailure(failure, draft);
    failureNotice.focus();
  });
});

protect(form, draft, { isStored: () => isStored, save: () => form.requestSubmit() });
draft.follow(noteInput);
