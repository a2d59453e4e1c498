// A practice face takes the same keys as a real one. Nothing is sent until Enter or the button.
import { Questions, shortcutOf } from "./questions.js";
import { recall, remember } from "./store.js";

const form = document.querySelector("[data-practice]");
const questions = new Questions(form);
const useKeys = document.getElementById("use-keys");

function draw() {
  questions.mark();
  form.closest("main").classList.toggle("no-keys", !useKeys.checked);
}

document.addEventListener("keydown", (event) => {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Enter" && event.target === document.body) return form.querySelector("button").click();
  const input = useKeys.checked && questions.withShortcut(shortcutOf(event));
  if (!input) return;
  event.preventDefault();
  input.checked = true;
  draw();
});

useKeys.checked = recall("use-keys") ?? true;
useKeys.addEventListener("change", () => remember("use-keys", useKeys.checked));
document.addEventListener("change", draw);
draw();
