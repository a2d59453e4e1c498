// A participant's step. The form works without this; it adds drafts, uploads and retries.
import "./commas.js";
import { ImageQuestion, takeDropsAndPastes } from "./image-question.js";
import { watchProblems } from "./problems.js";
import { keepTrying } from "./retrying.js";
import { connectSlider } from "./slider.js";
import { forget, recall, remember } from "./store.js";

const TIMEOUT_MS = 60000;

const form = document.getElementById("step");
const button = document.getElementById("continue");
const notice = document.getElementById("trouble");
const isPreview = "preview" in form.dataset;
const base = document.querySelector("main").dataset.person;
const draftKey = `${base}draft`;
// What was filled in beside one image is not offered again beside another.
const page = `${form.elements.position.value}.${form.elements.revisions?.value}`;
const fields = [...form.querySelectorAll('input[name^="q-"]:not([type="file"])')];
const images = [...form.querySelectorAll("fieldset.image")].map((box) => new ImageQuestion(box, form));

function saveDraft({ target }) {
  if (!fields.includes(target)) return;
  const given = fields.filter((field) => field.type !== "radio" || field.checked);
  remember(draftKey, { page, answers: Object.fromEntries(given.map((one) => [one.name, one.value])) });
}

function restoreDraft() {
  const draft = recall(draftKey);
  if (draft?.page !== page) return;
  for (const field of fields.filter((one) => one.name in draft.answers)) {
    if (field.type === "radio") field.checked = draft.answers[field.name] === field.value;
    else field.value = draft.answers[field.name];
  }
}

function showError(message) {
  if (notice.textContent === message) return;
  notice.textContent = message;
  notice.hidden = !message;
  notice.scrollIntoView({ block: "nearest" });
}

// Not `disabled`, which would take the keyboard's focus away.
function setWorking(working) {
  button.ariaDisabled = working ? "true" : null;
  button.classList.toggle("working", working);
}

// The form is read at each try, since an answer may be changed while the connection is lost.
async function post() {
  const response = await fetch(form.action, {
    method: "POST",
    body: new URLSearchParams(new FormData(form)),
    headers: { Accept: "application/json" },
    signal: AbortSignal.timeout?.(TIMEOUT_MS),
  });
  if ([400, 404].includes(response.status)) return { refused: true };
  const { next } = await response.json();
  return next && { next };
}

// A plain submission would leave someone whose connection dropped on the browser's error page.
async function send() {
  const { next, refused } = await keepTrying(
    post,
    () => showError("The connection is lost. Your answers are still here, and we are retrying."),
  );
  // Nothing was stored, so the form is sent again for the page that marks its problems.
  if (refused) return form.submit();
  if (recall(draftKey)?.page === page) forget(draftKey);
  location.replace(next);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (button.ariaDisabled) return;
  // The browser would send a mistyped number as a blank, which an optional question accepts.
  const mistyped = fields.find((field) => field.validity.badInput);
  if (mistyped) return mistyped.reportValidity();
  setWorking(true);
  showError("");
  const arrived = await Promise.all(images.map((image) => image.arrival()));
  if (arrived.every(Boolean)) return isPreview ? form.submit() : send();
  setWorking(false);
});

if (!isPreview) {
  restoreDraft();
  form.addEventListener("input", saveDraft);
}
form.querySelectorAll("fieldset.slider").forEach(connectSlider);
takeDropsAndPastes(images);
ImageQuestion.showPreviewed(form);
watchProblems(form);

// A page that the back button restores may be of a step that is long since answered.
addEventListener("pageshow", (event) => event.persisted && location.reload());
