// Shortcuts for a step of a review. They answer open questions and change no answer.

import { controlsFor, listen, refuse } from "./keys.js";

const form = document.querySelector("[data-review]");
const confirmation = form.elements.labels_ok;

const isOpen = (control) => (control.type === "radio" ? control.validity.valueMissing : !confirmation.checked);

function act({ key, shiftKey, repeat }) {
  const controls = controlsFor(form, (shiftKey && /^[a-z]$/i.test(key) ? "Shift+" : "") + key.toUpperCase());
  if (!controls.length) return false;
  if (repeat) return true;
  const open = controls.find(isOpen);
  if (open) open.click();
  else refuse();
  return true;
}

// It is one Shift+Tab from the notes, and unticking it would open the letters to whatever is typed next.
// A keyboard loses nothing: a confirmation cannot be withdrawn, and Tab reaches each letter.
confirmation?.addEventListener("keydown", (event) => {
  if (event.key !== " " || !confirmation.checked) return;
  event.preventDefault();
  refuse();
});

listen(form, { act, isSettled: () => true });
