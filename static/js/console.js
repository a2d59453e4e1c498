import "./commas.js";
import "./copy.js";
import "./scrolling.js";
import { isEdited } from "./forms.js";
import { poll } from "./polling.js";

const REFRESH_MS = 3000;

const account = document.querySelector(".account");
for (const type of ["click", "focusin"]) {
  document.addEventListener(type, ({ target }) => account.contains(target) || (account.open = false));
}
account.addEventListener("keydown", ({ key }) => {
  if (key !== "Escape") return;
  account.open = false;
  account.querySelector("summary").focus();
});

// A button with data-select-all checks every box in its form, or clears them if all are checked.
document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-select-all]")) return;
  const boxes = [...target.form.querySelectorAll("[type=checkbox]")];
  const wanted = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = wanted;
  target.dispatchEvent(new Event("input", { bubbles: true }));
});

// An element with data-live is refilled from that address until it holds a data-settled.
// If the address gives a whole page, the part with the element's id is taken.
async function keepLive(element) {
  let shown;
  while (!element.querySelector("[data-settled]")) {
    const html = await poll(element.dataset.live, REFRESH_MS);
    if (html === null || html === shown || element.contains(document.activeElement)) continue;
    const fresh = document.createRange().createContextualFragment((shown = html));
    element.replaceChildren(...(fresh.getElementById(element.id) ?? fresh).childNodes);
  }
  // The work that was being watched has ended, and has changed the rest of the page.
  if (shown && element.querySelector("[data-reload]") && !isEdited()) location.reload();
}

document.querySelectorAll("[data-live]").forEach(keepLive);
