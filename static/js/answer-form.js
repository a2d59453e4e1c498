// The keys, taps and buttons of a coder's form, on a real picture and in practice.
import { Questions, shortcutOf } from "./questions.js";
import { recall, remember } from "./store.js";

const DOUBLE_TAP_MS = 500;
const FINGER_PX = 36;
const CONTROLS = "a, button, input, summary";

const byId = (id) => document.getElementById(id);
const quoted = (question) => `“${question.querySelector("legend").textContent}”`;

export class AnswerForm {
  questions = new Questions(byId("answers"));
  #dialog = byId("report-dialog");
  #page;
  #tap = null;
  #savingTap = null;

  // page: send(action, content), changed(), and seen(), which is true once the picture shows.
  constructor(page) {
    this.#page = page;
    addEventListener("click", (event) => this.#noteTap(event), true);
    byId("answers").addEventListener("click", (event) => this.#clicked(event));
    byId("answers").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#save();
    });
    document.addEventListener("keydown", (event) => this.#pressed(event));
    byId("skip").addEventListener("click", () => this.#passOver("skip"));
    byId("report").addEventListener("click", () => {
      if (byId("answers").hidden) return;
      byId("reason").value = "";
      this.#dialog.showModal();
    });
    byId("send-report").addEventListener("click", () => {
      this.#dialog.close();
      this.#passOver("report", { reason: byId("reason").value });
    });
    keepPreferences();
  }

  get reporting() {
    return this.#dialog.open;
  }

  fill(answers) {
    this.questions.answers = answers;
    tell("");
  }

  // The next picture may bring any answer under the finger, since the page scrolls back to it.
  #noteTap(event) {
    if (!event.detail) return;
    const first = this.#savingTap;
    const isNear = first && Math.hypot(event.clientX - first.clientX, event.clientY - first.clientY) <= FINGER_PX;
    if (isNear && event.timeStamp - first.timeStamp < DOUBLE_TAP_MS) {
      event.preventDefault();
      event.stopPropagation();
    } else {
      this.#tap = event;
    }
  }

  // An arrow key also "clicks" a radio button, but with no click count. It must not move on,
  // or someone listening to the options would save the first that they heard.
  #clicked(event) {
    if (event.target.type !== "radio") return;
    if (event.detail === 0) this.#choose(event.target, { advance: false });
    else if (!this.#chooseInTurn(event.target)) event.preventDefault();
  }

  #pressed(event) {
    this.#tap = this.#savingTap = null;
    if (this.reporting || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "Enter" && !event.target.closest(CONTROLS)) return this.#save();
    if (!byId("use-keys").checked) return;
    const key = shortcutOf(event);
    const input = this.questions.withShortcut(key);
    if (!input && !["u", "s", "r", "backspace"].includes(key)) return;
    event.preventDefault();
    // Or a later Enter would press whatever was last clicked, such as Skip.
    if (event.target.closest(CONTROLS) && !byId("answers").hidden) byId("count").focus();
    if (input) return this.#typed(input);
    if (key === "r") return byId("report").click();
    if (key === "u") return byId("undo") ? byId("undo").click() : tell("Practice has no Undo.");
    if (key === "s") return askToSkip();
    this.fill({});
    this.#page.changed();
  }

  #typed(input) {
    const meant = this.questions.meantBy(input);
    if (!meant) tell("You said that this is a face. If it is not, press Backspace to start again.");
    else if (meant.matches(":disabled")) tell("You said that this is not a face. Save that, or change it.");
    else this.#chooseInTurn(meant);
  }

  #chooseInTurn(input) {
    const early = this.questions.isEarly(input);
    if (early) tell(`Start with ${quoted(this.questions.first)}`);
    else this.#choose(input, { advance: byId("advance").checked });
    return !early;
  }

  #choose(input, { advance }) {
    const endsRun = this.questions.choose(input);
    this.#page.changed();
    if (advance && endsRun && this.#page.seen()) return this.#save();
    // Tell a coder who expects the page to move on why it has not.
    const waits = advance && !this.questions.unanswered && !byId("advance").closest("[hidden]");
    tell(waits ? `To save this, press Enter or “${byId("save").firstChild.textContent.trim()}”.` : "");
  }

  #save() {
    if (!this.#page.seen()) return;
    const missing = this.questions.unanswered;
    if (missing) tell(`${quoted(missing)} needs an answer.`);
    else this.#send("answer", { answers: this.questions.answers });
    this.questions.unanswered?.querySelector("input").focus({ preventScroll: true });
  }

  // The focus leaves the button, or a second Enter would press it for the next picture.
  #passOver(action, content = {}) {
    byId("count").focus({ preventScroll: true });
    this.#send(action, content);
  }

  #send(action, content) {
    this.#savingTap = this.#tap;
    this.#page.send(action, content);
  }
}

function askToSkip() {
  byId("skip").focus();
  tell("To skip this picture, press Enter.");
}

function tell(message) {
  byId("prompt").textContent = message;
  byId("prompt").hidden = !message || byId("answers").hidden;
}

function keepPreferences() {
  const apply = () => document.querySelector("main").classList.toggle("no-keys", !byId("use-keys").checked);
  for (const id of ["use-keys", "advance"]) {
    byId(id).checked = recall(id) ?? true;
    byId(id).addEventListener("change", () => {
      remember(id, byId(id).checked);
      apply();
    });
  }
  apply();
}
