const POLL_MS = 1000;

let edited = false;
document.addEventListener("input", () => { edited = true; });

// While a run is pending only its notice changes, so that an earlier result stays readable.
async function follow(element) {
  while (element.querySelector("[data-pending]")) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (document.hidden) continue;
    const part = await fetchPart(element.dataset.run);
    if (!part) continue;
    const notice = part.querySelector("[data-pending]");
    const shown = element.querySelector("[data-pending]");
    if (notice) {
      if (notice.innerHTML !== shown.innerHTML) shown.replaceChildren(...notice.childNodes);
    } else if (element.dataset.reload && !edited) {
      // The form offers the columns that the run has now found.
      return location.replace(element.dataset.reload);
    } else {
      element.replaceChildren(part);
    }
  }
}

async function fetchPart(address) {
  try {
    const response = await fetch(address, { redirect: "error" });
    return response.ok && document.createRange().createContextualFragment(await response.text());
  } catch {
    return null; // The server is away; what is shown stays until it is back.
  }
}

document.querySelectorAll("[data-run]").forEach(follow);

// Reloading by hand should take in new data again.
if (location.search === "?settled") history.replaceState(null, "", location.pathname);

const review = document.querySelector("[data-review]");
const tickOf = (field) => field.closest("tr").querySelector("[name=confirmed]");

review?.addEventListener("input", ({ target }) => {
  if (target.list) tickOf(target).checked = true;
});
review?.querySelector("[data-tick-suggested]").addEventListener("click", () => {
  for (const field of review.querySelectorAll("[list]")) tickOf(field).checked ||= !!field.value;
});
