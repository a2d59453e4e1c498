// A button with data-copy copies the text of the element that it names.
document.addEventListener("click", async ({ target }) => {
  const source = target.dataset.copy && document.getElementById(target.dataset.copy);
  if (!source) return;
  target.ariaLive = "polite";
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.textContent);
    target.textContent = "Copied";
  } catch {
    // Browsers offer the clipboard only over HTTPS and on this computer.
    target.textContent = "Selected: now copy it";
  }
});
