import "./copy.js";

const REFRESH_MS = 3000;

document.addEventListener("submit", (event) => {
  const question = event.submitter?.dataset.confirm;
  if (question && !confirm(question)) event.preventDefault();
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
}

document.querySelectorAll("[data-live]").forEach(keepLive);
