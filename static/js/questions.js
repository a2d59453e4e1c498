// The form's radio buttons, read and written as { key: value }.

export class Questions {
  #form;
  #fieldsets;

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
    for (const input of this.#form.querySelectorAll("input")) {
      input.checked = answers[input.name] === input.value;
    }
    this.mark();
  }

  // Outlined, during a correction.
  set earlier(answers) {
    for (const input of this.#form.querySelectorAll("input")) {
      input.closest("label").classList.toggle("earlier", answers[input.name] === input.value);
    }
  }

  // The first question that still needs an answer.
  get unanswered() {
    const answers = this.answers;
    if (answers.has_face === "no") return undefined;
    return this.#fieldsets.find((fieldset) => !(fieldset.dataset.key in answers));
  }

  mark() {
    const noFace = this.answers.has_face === "no";
    const next = this.unanswered;
    for (const fieldset of this.#fieldsets) {
      fieldset.disabled = noFace && fieldset.dataset.key !== "has_face";
      fieldset.classList.toggle("next", fieldset === next);
    }
  }

  withShortcut(key) {
    const input = [...this.#form.querySelectorAll("input:enabled")].find(
      (one) => one.getAttribute("aria-keyshortcuts") === key,
    );
    // After "yes, a face", N means no to the question at hand. It must not save "not a face".
    const noFace = input?.name === "has_face" && input.value === "no";
    const atHand = this.answers.has_face === "yes" && this.unanswered?.querySelector("[value=no]");
    return (noFace && atHand) || input;
  }

  describe(answers) {
    if (!answers) return "skipped";
    if (answers.has_face === "no") return "not a human face";
    return [...this.#form.querySelectorAll("input")]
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
