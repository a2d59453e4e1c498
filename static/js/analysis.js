import { isEdited } from "./forms.js";
import { poll } from "./polling.js";

const POLL_MS = 1000;

// While a run is pending only its notice changes, so that an earlier result stays readable.
async function follow(element) {
  while (element.querySelector("[data-pending]")) {
    const html = await poll(element.dataset.run, POLL_MS);
    if (html === null) continue;
    const part = document.createRange().createContextualFragment(html);
    const notice = part.querySelector("[data-pending]");
    const shown = element.querySelector("[data-pending]");
    if (notice) {
      if (notice.innerHTML !== shown.innerHTML) shown.replaceChildren(...notice.childNodes);
    } else if (element.dataset.reload && !isEdited()) {
      // The form offers the columns that the run has now found.
      return location.replace(element.dataset.reload);
    } else {
      element.replaceChildren(part);
    }
  }
}

document.querySelectorAll("[data-run]").forEach(follow);

// Reloading by hand should include new data again.
if (location.search === "?settled") history.replaceState(history.state, "", location.pathname);

const review = document.querySelector("[data-review]");
const checkboxOf = (field) => field.closest("tr").querySelector("[name=confirmed]");

// The server's count includes the rows that are not shown.
function recount() {
  const count = document.querySelector("[data-selected]");
  const boxes = [...review.querySelectorAll("[name=confirmed]")];
  const total = boxes.reduce((sum, box) => sum + box.checked - box.defaultChecked, Number(count.dataset.selected));
  count.textContent = total.toLocaleString("en");
}

if (review) addEventListener("pageshow", recount); // Back restores the checkboxes.
review?.addEventListener("input", ({ target }) => {
  if (target.list) checkboxOf(target).checked = true;
  recount();
});
review?.querySelector("[data-select-suggested]").addEventListener("click", () => {
  for (const field of review.querySelectorAll("[data-suggested]")) checkboxOf(field).checked ||= !!field.value;
  recount();
});
