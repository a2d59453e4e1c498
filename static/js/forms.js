// What every form of a researcher's does about double clicks, the Back button and errors.

const REPEAT_MS = 2000;
const posted = [...document.querySelectorAll("form[method=post]")];

// The second click of a double click can land on the next page, on whichever button is there.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (event.detail > 1 && button?.type === "submit" && button.form) event.preventDefault();
});

// The server would reject a repeat too, but the browser would drop the first answer for it.
let last = {};
document.addEventListener("submit", (event) => {
  if (event.defaultPrevented) return;
  const { target: form, submitter } = event;
  const again = last.form === form && last.submitter === submitter && performance.now() - last.at < REPEAT_MS;
  const question = submitter?.dataset.confirm;
  if (again || (question && !confirm(question))) return event.preventDefault();
  last = { form, submitter, at: performance.now() };
  // An upload or an import can take a while to answer.
  submitter?.classList.add("working");
});
addEventListener("pageshow", () => {
  last = {};
  document.querySelector("button.working")?.classList.remove("working");
});

// Back fetches the page again, and the browser puts old choices and text into it by position.
// That is right only for a form that the server has written exactly as before.
function fingerprint(form) {
  const controls = [...form.querySelectorAll("[name]:not([name=csrfmiddlewaretoken]), option")];
  const parts = controls.map((one) => [one.name, one.defaultValue ?? one.value, one.defaultChecked, one.defaultSelected]);
  let hash = 0;
  for (const letter of JSON.stringify([form.getAttribute("action"), parts])) hash = (Math.imul(hash, 31) + letter.codePointAt(0)) | 0;
  return hash;
}

const before = performance.getEntriesByType("navigation")[0]?.type === "navigate" ? null : history.state;
const visit = { forms: posted.map(fingerprint), ids: posted.map(() => crypto.getRandomValues(new Uint32Array(4)).join("-")) };
posted.forEach((form, index) => {
  if (!before?.forms) return;
  if (before.forms[index] === visit.forms[index]) return (visit.ids[index] = before.ids[index]);
  form.autocomplete = "off"; // For browsers that restore after this script has run.
  form.reset();
});
const remember = () => history.replaceState(visit, "");
remember();
addEventListener("hashchange", remember);

// By this the server knows a form that is sent again after Back, although its token is new. One that
// has changed meanwhile, as from Pause to Open and back, is a new form.
document.addEventListener("formdata", ({ formData, target }) => {
  const id = visit.ids[posted.indexOf(target)];
  if (id && formData.has("csrfmiddlewaretoken")) formData.set("_page", id);
}, true);

// An error goes when its field is changed, and the form's own when none of its fields has one.
let edited = false;
export const isEdited = () => edited || !!document.querySelector("[data-refused]");

document.addEventListener("input", ({ target }) => {
  edited = true;
  if (target.form?.getAttribute("method") !== "post") return;
  const holder = target.closest(".field, tr");
  for (const control of holder?.querySelectorAll("[aria-invalid]") ?? []) control.removeAttribute("aria-invalid");
  holder?.classList.remove("has-problem");
  for (const error of holder?.querySelectorAll(".field-error") ?? []) {
    document.querySelector(`[data-error="${CSS.escape(error.id)}"]`)?.remove();
    error.remove();
  }
  const refused = document.querySelector("[data-refused]") ?? target.form;
  if (refused !== target.form || refused.querySelector(".field-error")) return;
  for (const notice of document.querySelectorAll(".notice.error[role=alert]:not([data-live] *)")) {
    // Several errors, or one somewhere in a long text, must stay readable while they are fixed.
    const needed = target.matches(".toml") || notice.innerText.trim().split(/\n+/).length > 2;
    if (needed && !notice.id) notice.classList.add("earlier");
    else notice.hidden = true;
  }
});

document.addEventListener("click", ({ target }) => target.closest("[data-dismiss]")?.parentElement.remove());

// An address with an anchor would otherwise win over autofocus, and hide the error.
addEventListener("load", () => {
  if (edited) return;
  const alert = document.querySelector(".notice.error[role=alert]:not([hidden], .messages > *, [data-live] *)");
  (alert ?? document.querySelector("[data-refused]"))?.scrollIntoView({ block: "nearest" });
});
