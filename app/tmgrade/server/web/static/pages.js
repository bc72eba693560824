// Every page works without this file. It adds polling, dropped files, copying, and menus that close.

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
  if (one(".menu[open]", main) || !getSelection().isCollapsed) return true;

  const stops = () => all("a, summary, [tabindex]", main);
  const name = (element) => element.id || (element.href ?? element.ariaLabel ?? element.textContent);
  const focused = stops().includes(document.activeElement) && name(document.activeElement);
  const scrolled = new Map(all(".scroll", main).map((each) => [name(each), each.scrollLeft]));
  const opened = new Set(all("details[id][open]", main).map((each) => each.id));
  main.replaceChildren(...fresh.childNodes);
  for (const each of all("details[id]", main)) each.open = opened.has(each.id);
  main.dataset.etag = fresh.dataset.etag;
  for (const each of all(".scroll", main)) each.scrollLeft = scrolled.get(name(each)) ?? 0;
  stops().find((each) => name(each) === focused)?.focus({ preventScroll: true });
  return true;
}

function takeFiles(form) {
  // The service decodes the file. What the boxes hold goes too, so that a wrong file erases nothing.
  function send(file, field) {
    if (!file) return;
    const reader = new FileReader();
    reader.onload = () => {
      const attach = ({ formData }) => formData.set(field, reader.result.split("base64,").slice(1).pop() ?? "");
      form.addEventListener("formdata", attach, { once: true });
      form.submit();
    };
    reader.readAsDataURL(file);
  }
  const fieldAt = (target) => (target.closest?.("[data-design]") ? "dropped_design" : "dropped");
  for (const picker of all("[type=file]", form)) {
    picker.addEventListener("change", () => {
      send(picker.files[0], fieldAt(picker));
      picker.value = "";
    });
  }
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      form.dataset.drop = type === "dragover" ? fieldAt(event.target) : "";
      if (type === "drop") send(event.dataTransfer.files[0], fieldAt(event.target));
    });
  }
}

function copyOnClick(button) {
  button.addEventListener("click", () => {
    // The newer clipboard API exists only over HTTPS and on loopback.
    one(button.dataset.copy).select();
    const isCopied = document.execCommand("copy");
    button.nextElementSibling.textContent = isCopied ? "Copied." : "It is selected. Copy it by hand.";
    if (isCopied) button.focus();
  });
}

function closeMenus({ type, key, target }) {
  for (const menu of all(".menu[open]")) {
    const isChosen = type === "click" && menu.contains(target) && target.closest("a");
    const isLeft = type !== "keydown" && !menu.contains(target);
    if (!(isChosen || isLeft || key === "Escape")) continue;
    menu.open = false;
    if (!isLeft) one("summary", menu).focus();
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
for (const type of ["click", "keydown", "focusin"]) document.addEventListener(type, closeMenus);
all("main[data-etag]").forEach(keepFresh);
all("[data-drop]").forEach(takeFiles);
all("[data-copy]").forEach(copyOnClick);
all(".canvas").forEach(centreDiagram);
one(".zoom")?.addEventListener("change", () => centreDiagram(one(".canvas")));
