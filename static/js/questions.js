// The form's radio buttons, read and written as { key: value }.
//
// No rule here looks at the clock, so a stray key is harmless however late it comes, and no key
// is too quick: a picture's answers start with its first question, and one key never saves them.

export class Questions {
  #form;
  #fieldsets;
  // The question that the coder answered last, since this picture appeared.
  #latest = null;
  // Undo fills every answer in, so a run over them must start at the first. U is next to Y.
  #awaitsFirst = false;

  constructor(form) {
    this.#form = form;
    this.#fieldsets = [...form.querySelectorAll("fieldset")];
  }

  get answers() {
    const given = Object.fromEntries(
      [...this.#form.querySelectorAll("input:checked")].map((input) => [input.name, input.value]),
    );
    return given.has_face === "no" ? { has_face: "no" } : given;
  }

  set answers(answers) {
    for (const input of this.#form.querySelectorAll("[type=radio]")) {
      input.checked = answers[input.name] === input.value;
    }
    this.#latest = null;
    this.#awaitsFirst = !this.unanswered;
    this.#mark();
  }

  // Outlined, during a correction.
  set earlier(answers) {
    for (const input of this.#form.querySelectorAll("[type=radio]")) {
      input.closest("label").classList.toggle("earlier", answers[input.name] === input.value);
    }
  }

  // The first question that still needs an answer.
  get unanswered() {
    const answers = this.answers;
    if (answers.has_face === "no") return undefined;
    return this.#fieldsets.find((fieldset) => !(fieldset.dataset.key in answers));
  }

  get first() {
    return this.#fieldsets[0];
  }

  // Whether `input` would come before the first question's answer, as a left-over key does.
  isEarly(input) {
    const begun = this.first.dataset.key in this.answers;
    return !begun && !this.first.contains(input) && input.name !== "has_face";
  }

  withShortcut(key) {
    const inputs = [...this.#form.querySelectorAll("[type=radio]")];
    return inputs.find((input) => input.getAttribute("aria-keyshortcuts") === key);
  }

  // After "yes, a face", N means no to the next question, or nothing. It never takes the yes back.
  meantBy(input) {
    const noFace = input.name === "has_face" && input.value === "no";
    if (!noFace || !this.#latest || this.answers.has_face !== "yes") return input;
    return this.#fieldsets[this.#fieldsets.indexOf(this.#latest) + 1]?.querySelector("[value=no]");
  }

  // True if this ends a run through the questions, so that the page may move on.
  choose(input) {
    const [before, question] = [this.#latest, input.closest("fieldset")];
    input.checked = true;
    this.#latest = question;
    this.#awaitsFirst &&= question !== this.first;
    this.#mark();
    const endsRun = question === this.#fieldsets.at(-1) && before !== null && before !== question;
    return endsRun && !this.#awaitsFirst && !this.unanswered && this.answers.has_face !== "no";
  }

  #mark() {
    const noFace = this.answers.has_face === "no";
    const next = this.unanswered;
    for (const fieldset of this.#fieldsets) {
      fieldset.disabled = noFace && fieldset.dataset.key !== "has_face";
      fieldset.classList.toggle("next", fieldset === next);
    }
  }

  describe(answers) {
    if (!answers) return "skipped";
    if (answers.has_face === "no") return "not a human face";
    return [...this.#form.querySelectorAll("[type=radio]")]
      .filter((input) => answers[input.name] === input.value && input.name !== "has_face")
      .filter((input) => input.name !== "drawing" || input.value === "yes")
      .map((input) => (input.name === "drawing" ? "drawing" : input.nextElementSibling.textContent))
      .join(", ");
  }
}

// Digits go by position, which needs no Shift on a French keyboard. So do letters, on a keyboard
// of another alphabet.
export function shortcutOf({ code, key }) {
  const place = /^(?:Digit|Key)(\w)$/.exec(code)?.[1];
  const byPlace = code.startsWith("Digit") || /^[^\x00-\x7f]$/.test(key);
  return ((byPlace && place) || key).toLowerCase();
}
