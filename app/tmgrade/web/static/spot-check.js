// Keys for the spot check. A number, J or K marks a threat; only Enter and N answer.

const BETWEEN_DIGITS_MS = 900;

const form = document.querySelector(".spot-check");
const threats = [...form.querySelectorAll("[type=radio]")];
let typed = { digits: "", at: -Infinity };

function mark(threat) {
  if (!threat) return;
  threat.checked = true;
  threat.focus({ preventScroll: true });
  threat.parentElement.scrollIntoView({ block: "nearest" });
}

function markByNumber(digit, at) {
  const joined = typed.digits + digit;
  const goesOn = at - typed.at < BETWEEN_DIGITS_MS && threats[joined - 1];
  typed = { digits: goesOn ? joined : digit, at };
  mark(threats[typed.digits - 1]);
}

document.addEventListener("keydown", (event) => {
  // Some layouts need AltGr, which reads as Ctrl and Alt, for a bracket.
  const modified = (event.ctrlKey || event.altKey || event.metaKey) && !event.getModifierState("AltGraph");
  if (modified || form.inert) return;
  const key = event.key.toUpperCase();
  if (key === "ENTER" && event.target.matches("a, button, summary")) return;
  const control = [...form.querySelectorAll("[aria-keyshortcuts]")].find(
    (each) => each.getAttribute("aria-keyshortcuts").toUpperCase() === key,
  );
  const marked = threats.findIndex((each) => each.checked);
  if (key === "J" || key === "K") mark(threats[Math.max(0, marked + (key === "J" ? 1 : -1))]);
  else if (/^[0-9]$/.test(key)) markByNumber(key, event.timeStamp);
  else if (!control) return;
  // A key that is held down would answer questions that nobody has read.
  else if (!event.repeat) control.click();
  event.preventDefault();
});

threats.find((each) => each.checked)?.parentElement.scrollIntoView({ block: "nearest" });
