// Every page works without this file. It adds polling, dropped files, shortcuts and saving as you go.

const POLL_MS = 3000;
const one = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];

function keepFresh(main) {
  async function poll() {
    if (!document.hidden) {
      const fresh = await refresh(main).catch(() => false);
      one("#stale").hidden = fresh;
    }
    setTimeout(poll, POLL_MS);
  }
  setTimeout(poll, POLL_MS);
}

async function refresh(main) {
  const headers = { "If-None-Match": main.dataset.etag };
  const response = await fetch(location.href, { headers, cache: "no-store", redirect: "manual" });
  if (response.status !== 200) return response.status === 304;
  const fresh = one("main", new DOMParser().parseFromString(await response.text(), "text/html"));
  // An open menu or a selection would be lost, so the next poll tries again.
  if (one("details[open]", main) || !getSelection().isCollapsed) return true;

  const stops = () => all("a, summary, [tabindex]", main);
  const name = (element) => element.href ?? element.ariaLabel ?? element.textContent;
  const focused = stops().includes(document.activeElement) && name(document.activeElement);
  const scrolled = new Map(all(".scroll", main).map((each) => [name(each), each.scrollLeft]));
  main.replaceChildren(...fresh.childNodes);
  main.dataset.etag = fresh.dataset.etag;
  for (const each of all(".scroll", main)) each.scrollLeft = scrolled.get(name(each)) ?? 0;
  stops().find((each) => name(each) === focused)?.focus({ preventScroll: true });
  return true;
}

function takeFiles(form) {
  function grade(file) {
    if (!file) return;
    const reader = new FileReader();
    reader.onload = () => {
      const attach = ({ formData }) => {
        formData.delete("document");
        formData.set("file", reader.result.split("base64,").slice(1).pop() ?? "");
      };
      form.addEventListener("formdata", attach, { once: true });
      form.submit();
    };
    reader.readAsDataURL(file);
  }
  const picker = one("[type=file]", form);
  picker.addEventListener("change", () => {
    grade(picker.files[0]);
    picker.value = "";
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      form.classList.toggle("dropping", type === "dragover");
      if (type === "drop") grade(event.dataTransfer.files[0]);
    });
  }
}

function saveEachAnswer(form) {
  const status = one("output", form);
  const say = (text, failed = false) => {
    status.textContent = text;
    status.classList.toggle("failed", failed);
  };
  async function save() {
    const body = new URLSearchParams(new FormData(form));
    const headers = { Accept: "application/json" };
    const response = await fetch(form.action, { method: "POST", body, headers, redirect: "manual" });
    if (!response.ok) throw new Error("refused");
    const { lacking, done } = await response.json();
    one(".steps [aria-current]").classList.toggle("done", done);
    say(lacking || "Saved.");
  }

  // One save at a time, and none overtaken by leaving the page, so that the last answer is the one kept.
  let saved = Promise.resolve(true);
  form.addEventListener("change", () => {
    say("Saving…");
    saved = saved.then(save).then(
      () => true,
      () => say("Not saved. Use the Save button to try again.", true),
    );
  });
  // Keys pressed while the next threat loads must not change the answers to this one.
  function leave(go) {
    form.inert = true;
    saved.then(go);
  }
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    leave(() => form.submit());
  });
  addEventListener("pageshow", () => (form.inert = false));
  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href^='/']");
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    leave((isSaved) => {
      if (isSaved || confirm("Your last answer is not saved. Leave anyway?")) location.assign(link.href);
      else form.inert = false;
    });
  });
}

function takeShortcuts(form) {
  document.addEventListener("keydown", (event) => {
    const { key, target } = event;
    if (target.matches("textarea")) {
      if (key === "Escape") target.blur();
      return;
    }
    // Some layouts need AltGr, which reads as Ctrl and Alt, for a bracket.
    const modified = (event.ctrlKey || event.altKey || event.metaKey) && !event.getModifierState("AltGraph");
    if (modified || event.repeat || form.inert) return;
    if (key === "Enter" && !target.matches("a, button")) {
      event.preventDefault();
      form.requestSubmit();
      return;
    }
    const pressed = (event.shiftKey && /^[a-z]$/i.test(key) ? "Shift+" : "") + key.toUpperCase();
    const controls = all("[aria-keyshortcuts]", form).filter((each) => each.ariaKeyShortcuts === pressed);
    // Where two scales share the digits, they go to the first that has no answer, else the one in focus.
    const control =
      controls.find((each) => each.validity?.valueMissing) ??
      controls.find((each) => each.name === target.name) ??
      controls[0];
    if (control) {
      event.preventDefault();
      control.focus({ preventScroll: true });
      control.click();
    }
  });
}

function closeWhenLeft({ type, key, target }) {
  for (const menu of all(".menu[open]")) {
    if (type === "click" ? !menu.querySelector("summary").contains(target) : key === "Escape") menu.open = false;
  }
}

function centreDiagram(canvas) {
  const [box, lit] = [canvas, one(".lit", canvas) ?? canvas.firstElementChild].map((each) =>
    each.getBoundingClientRect(),
  );
  canvas.scrollLeft += lit.x + lit.width / 2 - (box.x + box.width / 2);
  if (one(".lit", canvas)) canvas.scrollTop += lit.y + lit.height / 2 - (box.y + box.height / 2);
}

document.documentElement.classList.add("js");
document.addEventListener("click", closeWhenLeft);
document.addEventListener("keydown", closeWhenLeft);
all("main[data-etag]").forEach(keepFresh);
all("[data-drop]").forEach(takeFiles);
all("[data-review]").forEach(saveEachAnswer);
all("[data-review]").forEach(takeShortcuts);
all(".canvas").forEach(centreDiagram);
one(".zoom")?.addEventListener("change", () => centreDiagram(one(".canvas")));
