// Shortcuts for a step of a review. They answer open questions and change no answer.
// Most of them are letters of common words, so they are taken back if what follows shows them to be typing.

import { controlsFor, listen, refuse } from "./keys.js";

// Calls `changed` at each shortcut, and after taking some back. Returns a function that makes them final.
export function shortcuts(form, changed) {
  const confirmation = form.elements.labels_ok;
  let toggled = [];

  const isOpen = (control) => (control.type === "radio" ? control.validity.valueMissing : !confirmation.checked);
  const isBefore = (one, other) => one.compareDocumentPosition(other) & Node.DOCUMENT_POSITION_FOLLOWING;

  // "test" and "risk" are all shortcuts, but nobody ticks three letters that fast and out of their order.
  function spellsWord(next) {
    const letters = toggled.filter((each) => each.name === next.name);
    const isOutOfOrder = (each) => each === next || (each.checked !== next.checked && isBefore(next, each));
    return letters.length > 1 && letters.some(isOutOfOrder);
  }

  function act({ key, shiftKey, repeat }) {
    const controls = controlsFor(form, (shiftKey && /^[a-z]$/i.test(key) ? "Shift+" : "") + key.toUpperCase());
    if (!controls.length) return false;
    if (repeat) return true;
    const open = controls.find(isOpen);
    if (!open) {
      refuse();
      return true;
    }
    if (spellsWord(open)) return false;
    open.checked = !open.checked;
    toggled.push(open);
    changed();
    return true;
  }

  function takeBack() {
    const undone = toggled.splice(0);
    for (const each of undone) each.checked = !each.checked;
    if (undone.length) changed();
  }

  // It is one Shift+Tab from the notes, and unticking it would open the letters to whatever is typed next.
  // A keyboard loses nothing: a confirmation cannot be withdrawn, and Tab reaches each letter.
  confirmation?.addEventListener("keydown", (event) => {
    if (event.key !== " " || !confirmation.checked) return;
    event.preventDefault();
    refuse();
  });

  listen(form, { act, isSettled: () => true, onTyping: takeBack });
  return () => (toggled = []);
}
