// Shortcuts for a step of a review. They answer open questions and change no answer, so stray typing is harmless.

const NUDGES = [" ", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"];

const form = document.querySelector("[data-review]");
const refused = form.querySelector("#key-refused");

function isOpen(control) {
  if (control.type === "radio") return control.validity.valueMissing;
  if (control.type === "checkbox") return !form.elements.labels_ok.checked;
  return true;
}

// A click leaves the focus on an answer, which Space and the arrows would change. They may after Tab.
let focusIsFromClick = false;
document.addEventListener("pointerdown", () => (focusIsFromClick = true));
form.addEventListener("input", () => (refused.hidden = true));

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Tab") focusIsFromClick = false;
  if (target.matches("textarea")) {
    if (key === "Escape") target.blur();
    return;
  }
  if (focusIsFromClick && NUDGES.includes(key) && target.matches(".choice input")) {
    event.preventDefault();
    target.blur();
    return;
  }
  // Some layouts need AltGr, which reads as Ctrl and Alt, for a bracket.
  const modified = (event.ctrlKey || event.altKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (modified || event.repeat || form.inert) return;
  if (key === "Enter" && !target.matches("a, button, summary")) {
    event.preventDefault();
    form.requestSubmit();
    return;
  }
  const pressed = (event.shiftKey && /^[a-z]$/i.test(key) ? "Shift+" : "") + key.toUpperCase();
  const controls = [...form.querySelectorAll("[aria-keyshortcuts]")].filter(
    (each) => each.getAttribute("aria-keyshortcuts") === pressed,
  );
  if (!controls.length) return;
  event.preventDefault();
  const open = controls.find(isOpen);
  if (open) open.click();
  else refused.hidden = false;
});
