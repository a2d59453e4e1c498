// The problems that the server marked on a step. Each goes once it is corrected, and leaves its
// space behind, since a page that shifted would move another answer under the finger.

function isCorrected(field) {
  if (!field.name || field.type === "file") return false;
  const isBlank = field.value.trim() === "";
  return field.validity.valid && (!isBlank || "optional" in field.closest("fieldset").dataset);
}

export function watchProblems(form) {
  const summary = document.getElementById("problems");
  if (!summary) return;

  function clear(question) {
    const item = summary.querySelector(`[href="#${question.id}"]`)?.closest("li");
    if (!item) return;
    const about = question.querySelector("[data-problem]").parentElement;
    for (const box of [about, summary.parentElement]) box.style.minHeight = `${box.getBoundingClientRect().height}px`;
    question.querySelector("[data-problem]").replaceChildren();
    question.classList.add("corrected");
    question.classList.remove("has-problem");
    item.remove();
    if (summary.querySelector("li")) return;
    summary.hidden = true;
    document.getElementById("corrected").hidden = false;
    document.title = document.title.replace(/^Error: /, "");
  }

  form.addEventListener("input", ({ target }) => isCorrected(target) && clear(target.closest("fieldset")));
  form.addEventListener("image-added", ({ target }) => clear(target));
  // A problem's link scrolls to its question, and puts the keyboard in the answer.
  summary.addEventListener("click", (event) => {
    const question = event.target.closest("a") && document.getElementById(event.target.closest("a").hash.slice(1));
    if (!question) return;
    event.preventDefault();
    question.scrollIntoView();
    question.querySelector("input").focus();
  });
  summary.focus();
}
