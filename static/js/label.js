// The coder's page. The next face appears at once; the outbox saves behind it.
import { Outbox } from "./outbox.js";
import { Pictures } from "./pictures.js";
import { Questions, shortcutOf } from "./questions.js";
import { forget, recall, remember } from "./store.js";

const DOUBLE_TAP_MS = 350;

const byId = (id) => document.getElementById(id);
const main = document.querySelector("main");
const base = main.dataset.person;
const draftKey = `${base}draft`;
const form = byId("answers");
const dialog = byId("report-dialog");
const questions = new Questions(form);
const pictures = new Pictures(base, { changed: drawPicture, missing: () => outbox.catchUp() });
const outbox = new Outbox(base, { saved, refreshed, refused, delayed });

let desk = JSON.parse(byId("desk").textContent);
let last = lastOf(desk);
let correcting = false;
let reported = false;
let current = null;
let shownAt = 0;
let sentAt = -Infinity;

function lastOf({ last_task: task, last_answers: answers }) {
  return task && { task, answers };
}

function saved(reply) {
  desk = reply;
  if (byId("trouble").dataset.cause === "connection") complain("");
  draw();
}

function refreshed(reply) {
  if (!correcting) last = lastOf(reply);
  saved(reply);
}

function refused(message) {
  complain(`That answer was not saved. ${message}`);
  last = null;
  desk = { ...desk, step: "refused", tasks: [] };
  draw();
}

function delayed() {
  complain("The connection is lost. Your answers are kept here, and we are retrying.", "connection");
}

function complain(message, cause = "") {
  const notice = byId("trouble");
  if (notice.textContent !== message) notice.textContent = message;
  notice.hidden = !message;
  notice.dataset.cause = cause;
}

function draw() {
  const waiting = outbox.waiting;
  const queue = desk.tasks.filter((task) => !waiting.some((body) => body.task === task));
  const stays = queue.includes(current) || (dialog.open && current);
  const task = correcting ? last.task : stays ? current : (queue[0] ?? null);
  const settled = task === null && !waiting.length;
  // The attention check, the waiting room and the endings are pages of their own.
  if (settled && !["done", "refused"].includes(desk.step)) setTimeout(() => location.replace(base));

  const unsaved = desk.tasks.filter((one) => waiting.some((body) => body.task === one && body.answers));
  const done = desk.answered + unsaved.length;
  drawProgress(done);
  drawLast();
  drawPanels(task !== null, settled && desk.step === "done");
  pictures.keep([task, ...queue, last?.task].filter(Boolean));
  if (task !== current) show(task, done);
}

function drawProgress(done) {
  byId("progress").value = done;
  byId("count").textContent = `${done} of ${Math.max(done, byId("progress").max)} done`;
}

function drawLast() {
  const words = last ? questions.describe(last.answers) : "";
  byId("correcting").hidden = !correcting;
  byId("undo").disabled = !last || correcting;
  byId("earlier").textContent = words;
  byId("last").textContent = reported ? "Reported. Thank you." : words && `Last answer: ${words}`;
}

function drawPanels(working, done) {
  const justDone = done && byId("done").hidden;
  byId("picture").hidden = form.hidden = !working;
  byId("done").hidden = !done;
  byId("saving").hidden = working || done || desk.step === "refused";
  if (justDone) byId("finish").focus();
  // The reason for a refusal stays until it has been read, however long that takes.
  const justRefused = desk.step === "refused" && byId("refused").hidden;
  byId("refused").hidden = desk.step !== "refused";
  if (justRefused) byId("refused").firstChild.focus();
}

function show(task, done) {
  current = task;
  const draft = recall(draftKey);
  questions.answers = draft?.task === task && !correcting ? draft.answers : {};
  questions.earlier = (correcting && last.answers) || {};
  drawPicture();
  if (task === null) return;
  const news = correcting ? "Back at the last picture." : `New picture, ${done} done.`;
  byId("announcement").textContent = `${news} ${byId("last").textContent}`;
  byId("count").scrollIntoView({ block: "nearest" });
}

function drawPicture() {
  const image = pictures.ready(current);
  const frame = byId("picture");
  if (!image) {
    frame.textContent = pictures.failed(current) ? "This picture is not loading. Wait, or skip it." : "Loading…";
  } else if (frame.firstChild !== image) {
    frame.replaceChildren(image);
    shownAt = performance.now();
  }
}

function send(action, content = {}) {
  if (current === null) return;
  sentAt = performance.now();
  const milliseconds = pictures.ready(current) ? Math.min(Math.round(sentAt - shownAt), 2 ** 31 - 1) : null;
  outbox.add({ task: current, action, correcting, milliseconds, ...content });
  reported = action === "report";
  last = reported ? null : { task: current, answers: content.answers };
  if (!correcting) forget(draftKey);
  if (byId("trouble").dataset.cause === "unanswered") complain("");
  correcting = false;
  current = null;
  draw();
}

function chosen({ advance }) {
  questions.mark();
  if (byId("trouble").dataset.cause === "unanswered") complain("");
  if (!correcting) remember(draftKey, { task: current, answers: questions.answers });
  if (advance && byId("advance").checked && !questions.unanswered) {
    send("answer", { answers: questions.answers });
  }
}

function save() {
  if (!pictures.ready(current)) return;
  if (questions.unanswered) {
    complain(`“${questions.unanswered.querySelector("legend").textContent}” needs an answer.`, "unanswered");
  } else {
    send("answer", { answers: questions.answers });
  }
  questions.unanswered?.querySelector("input").focus({ preventScroll: true });
}

function setCorrecting(value) {
  correcting = value;
  draw();
  byId("count").focus();
}

function openReport() {
  if (current === null) return;
  byId("reason").value = "";
  dialog.showModal();
}

// An arrow key also "clicks" a radio button, but with no click count. It must not move on,
// or someone listening to the options would save the first that they heard.
form.addEventListener("click", (event) => {
  if (event.target.type !== "radio") return;
  const doubleTap = event.detail > 1 && performance.now() - sentAt < DOUBLE_TAP_MS;
  if (doubleTap || !pictures.ready(current)) event.preventDefault();
  else chosen({ advance: event.detail > 0 });
});

form.addEventListener("submit", (event) => {
  event.preventDefault();
  save();
});

document.addEventListener("keydown", (event) => {
  if (dialog.open || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "Escape" && correcting) return setCorrecting(false);
  if (event.key === "Enter" && !event.target.closest("a, button, input, summary")) return save();
  if (!byId("use-keys").checked) return;
  const key = shortcutOf(event);
  const button = { u: "undo", s: "skip", r: "report" }[key];
  const input = pictures.ready(current) && questions.withShortcut(key);
  if (!button && !input) return;
  event.preventDefault();
  // Or a later Enter would press whatever was last clicked, such as Skip.
  if (event.target.closest("a, button, input, summary")) byId("count").focus();
  if (button) return byId(button).click();
  input.checked = true;
  chosen({ advance: true });
});

byId("skip").addEventListener("click", (event) => event.detail > 1 || send("skip"));
byId("undo").addEventListener("click", () => setCorrecting(true));
byId("keep").addEventListener("click", () => setCorrecting(false));
byId("report").addEventListener("click", openReport);
byId("send-report").addEventListener("click", () => {
  dialog.close();
  send("report", { reason: byId("reason").value });
});

for (const id of ["use-keys", "advance"]) {
  const box = byId(id);
  const apply = () => main.classList.toggle("no-keys", !byId("use-keys").checked);
  box.checked = recall(id) ?? true;
  box.addEventListener("change", () => {
    remember(id, box.checked);
    apply();
  });
  apply();
}

// A page that the back button restores would show faces that are long since answered.
addEventListener("pageshow", (event) => event.persisted && location.reload());
// So would a tab that was left while its owner carried on in another.
addEventListener("focus", () => outbox.catchUp());
document.addEventListener("visibilitychange", () => document.hidden || outbox.catchUp());

const unsent = outbox.waiting.at(-1);
if (unsent) last = unsent.action === "report" ? null : unsent;
draw();
outbox.flush();
