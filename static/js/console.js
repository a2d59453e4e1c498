import "./copy.js";

const REFRESH_MS = 3000;

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
});

// A button with data-tick-all ticks every box in its form, or clears them if all are ticked.
document.addEventListener("click", ({ target }) => {
  if (!target.matches("[data-tick-all]")) return;
  const boxes = [...target.form.querySelectorAll("[type=checkbox]")];
  const wanted = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = wanted;
});

// An element with data-live is refilled from that address until it holds a data-settled.
async function keepLive(element) {
  let shown;
  while (!element.querySelector("[data-settled]")) {
    await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
    if (document.hidden || element.contains(document.activeElement)) continue;
    try {
      const response = await fetch(element.dataset.live, { redirect: "error" });
      const html = await response.text();
      if (response.ok && html !== shown) element.innerHTML = shown = html;
    } catch {
      // The server is away; what is shown stays until it is back.
    }
  }
  // The work that was being watched has ended, and has changed the rest of the page.
  if (shown && element.querySelector("[data-reload]") && !document.querySelector("main :checked")) location.reload();
}

document.querySelectorAll("[data-live]").forEach(keepLive);
