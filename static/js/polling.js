// Parts of a page that are fetched again while work goes on.

// Waits, then gives the HTML at the address. Null while the tab is hidden or the server is away.
export async function poll(address, pause) {
  await new Promise((resolve) => setTimeout(resolve, pause));
  if (document.hidden) return null;
  let html = null;
  try {
    const response = await fetch(address, { redirect: "error" });
    if (response.ok) html = await response.text();
  } catch {
    // What is shown stays until the server is back.
  }
  document.getElementById("unreachable").hidden = html !== null;
  return html;
}
