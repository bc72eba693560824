// Tells shortcuts from stray typing, such as a message meant for another window.

const PAUSE_MS = 1500;
const NUDGES = [" ", "ArrowUp", "ArrowDown", "ArrowLeft", "ArrowRight"];
const REFUSED = "Shortcuts do not change an answer that you have given. Click the one that you want, or reach it with Tab.";
const TYPING = "That looked like typing, so it changed nothing, and shortcuts are off until you pause.";

const note = document.querySelector("#key-refused");

function tell(text) {
  if (note.textContent !== text) note.textContent = text;
  note.hidden = !text;
}

export const refuse = () => tell(REFUSED);

export const controlsFor = (form, shortcut) =>
  [...form.querySelectorAll("[aria-keyshortcuts]")].filter((each) => each.getAttribute("aria-keyshortcuts") === shortcut);

// `act` gets each character, and returns whether it is a shortcut. `onTyping` hears of one that is not.
// `isSettled` says whether a choice is one that Space and the arrows may change only straight after Tab.
export function listen(form, { act, isSettled, onTyping = () => {} }) {
  let cameByTab = false;
  let lastShortcutAt = -Infinity;
  let typing = null;

  function endTyping() {
    if (typing) tell("");
    clearTimeout(typing);
    typing = null;
  }

  function noteTyping() {
    clearTimeout(typing);
    typing = setTimeout(endTyping, PAUSE_MS);
    tell(TYPING);
  }

  function startTyping() {
    onTyping();
    noteTyping();
  }

  document.addEventListener("pointerdown", () => (cameByTab = false));
  // Not on pointerdown: hiding the note could move the control from under the pointer.
  document.addEventListener("click", endTyping);
  addEventListener("blur", () => (cameByTab = false));
  form.addEventListener("input", () => tell(""));

  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    // Some layouts need AltGr, which reads as Ctrl and Alt, for a bracket.
    const modified = (event.ctrlKey || event.altKey || event.metaKey) && !event.getModifierState("AltGraph");
    if (modified || form.inert) return;
    if (key === "Tab" || key === "Escape") endTyping();
    if (key === "Tab") cameByTab = true;
    if (target.matches("textarea")) {
      if (key === "Escape") target.blur();
      return;
    }
    const isCharacter = [...key].length === 1 || ["Dead", "Process", "Backspace"].includes(key);
    if (typing && (isCharacter || key === "Enter")) {
      event.preventDefault();
      noteTyping();
    } else if (NUDGES.includes(key)) {
      const isAtRisk = target.matches(".choice input") ? isSettled(target) : key === " " && target.matches("button");
      const endsWord = key === " " && event.timeStamp - lastShortcutAt < PAUSE_MS;
      if (cameByTab || !(isAtRisk || endsWord)) return;
      event.preventDefault();
      target.blur();
      if (endsWord) startTyping();
    } else if (key === "Enter") {
      // A key that is held down would answer questions that nobody has read.
      if (!event.repeat && target.matches("a, button, summary")) return;
      event.preventDefault();
      if (!event.repeat) form.requestSubmit();
    } else if (key === "[" || key === "]") {
      if (!event.repeat) controlsFor(form, key)[0]?.click();
    } else if (isCharacter) {
      cameByTab = false;
      tell("");
      if (!act(event)) return startTyping();
      event.preventDefault();
      lastShortcutAt = event.timeStamp;
    }
  });
}
