// A practice face takes the same keys as a real one, and is sent as a plain form.
import { AnswerForm } from "./answer-form.js";

const element = document.getElementById("answers");
const picture = document.querySelector(".picture img");
let sent = false;

function send(action, { reason = "" }) {
  if (sent) return;
  sent = true;
  element.elements._action.value = action;
  element.elements._reason.value = reason;
  element.submit();
}

const form = new AnswerForm({ send, changed() {}, seen: () => picture.complete && picture.naturalWidth > 0 });
form.fill({});
addEventListener("pageshow", (event) => event.persisted && location.reload());
