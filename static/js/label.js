// The coder's page. The next face appears at once; the outbox saves in the background.
import { AnswerForm } from "./answer-form.js";
import { Outbox } from "./outbox.js";
import { Pictures } from "./pictures.js";
import { forget, recall, remember } from "./store.js";

const byId = (id) => document.getElementById(id);
const base = document.querySelector("main").dataset.person;
const draftKey = `${base}draft`;
const form = new AnswerForm({ send, changed, seen: () => Boolean(pictures.ready(current)) });
const questions = form.questions;
const pictures = new Pictures(base, { changed: drawPicture, missing: () => outbox.catchUp() });
const outbox = new Outbox(base, { saved, refreshed, refused, delayed });

let desk = JSON.parse(byId("desk").textContent);
let last = lastOf(desk);
let correcting = false;
let reported = false;
let current = null;
let shownAt = 0;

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
  const stays = queue.includes(current) || (form.reporting && current);
  const task = correcting ? last.task : stays ? current : (queue[0] ?? null);
  const settled = task === null && !waiting.length;
  // The attention check, the waiting room and the final pages are separate pages.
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
  const goal = Math.max(done, desk.goal);
  Object.assign(byId("progress"), { max: goal, value: done });
  byId("count").textContent = `${done} of ${goal} done`;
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
  byId("picture").hidden = byId("answers").hidden = !working;
  byId("done").hidden = !done;
  byId("saving").hidden = working || done || desk.step === "refused";
  if (justDone) byId("finish").focus();
  // A rejected answer's error stays until it has been read, however long that takes.
  const justRefused = desk.step === "refused" && byId("refused").hidden;
  byId("refused").hidden = desk.step !== "refused";
  if (justRefused) byId("refused").firstChild.focus();
}

function show(task, done) {
  const draft = recall(draftKey);
  if (correcting) form.fill(last.answers ?? {});
  else if (draft?.task === task) form.fill(draft.answers);
  // With no picture before this one, any input was typed ahead by a quick coder.
  else if (current !== null) form.fill({});
  current = task;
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
  const taken = Math.min(Math.round(performance.now() - shownAt), 2 ** 31 - 1);
  const milliseconds = pictures.ready(current) ? taken : null;
  outbox.add({ task: current, action, correcting, milliseconds, ...content });
  reported = action === "report";
  last = reported ? null : { task: current, answers: content.answers };
  if (!correcting) forget(draftKey);
  correcting = false;
  current = null;
  form.fill({});
  questions.earlier = {};
  draw();
}

function changed() {
  if (!correcting && current !== null) remember(draftKey, { task: current, answers: questions.answers });
}

function setCorrecting(value) {
  correcting = value;
  draw();
  byId("count").focus();
}

byId("undo").addEventListener("click", () => setCorrecting(true));
byId("keep").addEventListener("click", () => setCorrecting(false));
document.addEventListener("keydown", ({ key }) => {
  if (key === "Escape" && correcting && !form.reporting) setCorrecting(false);
});

// A page that the back button restores would show faces that were already answered.
addEventListener("pageshow", (event) => event.persisted && location.reload());
// So would a tab that was left while the coder continued in another.
addEventListener("focus", () => outbox.catchUp());
document.addEventListener("visibilitychange", () => document.hidden || outbox.catchUp());

const unsent = outbox.waiting.at(-1);
if (unsent) last = unsent.action === "report" ? null : unsent;
draw();
outbox.flush();
