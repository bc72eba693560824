// Keys for the spot check. A number, J, K or N marks an answer to an open question, and only Enter stores it.

import { listen, refuse } from "./keys.js";

const BETWEEN_DIGITS_MS = 900;

const form = document.querySelector(".spot-check");
const isGiven = "given" in form.dataset;
const choices = [...form.querySelectorAll("[type=radio]")];
const threats = choices.slice(0, -1);
let typed = { digits: "", at: -Infinity };
let markedByKey = null;

function mark(choice) {
  if (!choice) return;
  choice.click();
  markedByKey = choice;
  choice.focus({ preventScroll: true });
  if (threats.includes(choice)) choice.parentElement.scrollIntoView({ block: "nearest" });
}

function markByNumber(digit, at) {
  const joined = typed.digits + digit;
  const goesOn = at - typed.at < BETWEEN_DIGITS_MS && threats[joined - 1];
  typed = { digits: goesOn ? joined : digit, at };
  mark(threats[typed.digits - 1]);
}

function act(event) {
  const key = event.key.toUpperCase();
  if (!/^[0-9JKN]$/.test(key)) return false;
  const marked = choices.findIndex((each) => each.checked);
  if (isGiven) refuse();
  else if (key === "J" || key === "K") mark(choices[marked + (key === "J" ? 1 : -1)]);
  else if (event.repeat) return true;
  else if (key === "N") mark(choices.at(-1));
  else markByNumber(key, event.timeStamp);
  return true;
}

// The key that made the mark may have been the start of a word.
function unmark() {
  if (!markedByKey?.checked) return;
  markedByKey.checked = false;
  form.dispatchEvent(new Event("input"));
}

form.addEventListener("click", () => (markedByKey = null));
listen(form, { act, isSettled: () => isGiven, onTyping: unmark });

// So that one Tab reaches the answer, to change it.
if (isGiven) form.querySelector("fieldset").focus({ preventScroll: true });
threats.find((each) => each.checked)?.parentElement.scrollIntoView({ block: "nearest" });
