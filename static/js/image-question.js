// An image by picker, drop or paste. The server judges whatever comes, and its copy is the preview.
import { keepTrying } from "./retrying.js";

const TIMEOUT_MS = 180000;
const PREVIEW_KEY = "previewed-image:";

export class ImageQuestion {
  #fieldset;
  #form;
  #shown;
  #queue = Promise.resolve(true);
  #inProgress = 0;

  constructor(fieldset, form) {
    this.#fieldset = fieldset;
    this.#form = form;
    // Sent with the answers, so that the server can tell if another tab has replaced the image.
    this.#shown = Object.assign(document.createElement("input"), { type: "hidden", name: `shown-${fieldset.dataset.key}` });
    this.#shown.value = this.#part("img").getAttribute("src") ?? "";
    fieldset.append(this.#shown);
    const picker = this.#part('[type="file"]');
    picker.removeAttribute("name");
    // On a phone this opens the gallery. Elsewhere it would hide a file that has no ending.
    if (matchMedia("(pointer: coarse)").matches) picker.accept = "image/*";
    picker.addEventListener("change", () => {
      if (picker.files.length) this.take(picker.files[0], "picker");
      picker.value = "";
    });
    const pasteBox = this.#part("[data-paste]");
    pasteBox.hidden = false;
    // Some phones' keyboards put an image or its address in the box with no paste event.
    pasteBox.addEventListener("input", () => {
      const content = pasteBox.querySelector("img")?.src ?? pasteBox.textContent;
      pasteBox.replaceChildren();
      if (content.length > 1) this.take(new Blob([content]), "paste");
    });
    const previewed = this.#part("[data-has]")?.value && sessionStorage.getItem(PREVIEW_KEY + fieldset.dataset.key);
    if (previewed) this.#show(previewed);
    this.#part("[data-invitation]").hidden = this.isAnswered;
  }

  // In a researcher's preview the server keeps nothing, so the tab carries the image on.
  static showPreviewed(form) {
    const image = document.querySelector("[data-show]");
    const address = image && "preview" in form.dataset && sessionStorage.getItem(PREVIEW_KEY + image.dataset.show);
    if (address) Object.assign(image, { src: address, hidden: false });
  }

  get isAnswered() {
    return !this.#part("img").hidden;
  }

  holds(node) {
    return node instanceof Node && this.#fieldset.contains(node);
  }

  // False if an upload was in progress and failed: continuing would submit the image that it replaces.
  arrival() {
    return this.#inProgress ? this.#queue : true;
  }

  // One at a time, so that the last one given is the one kept.
  take(content, method) {
    this.#inProgress += 1;
    this.#tell("", "Adding your image…");
    // It may have been dropped or pasted anywhere on the page.
    this.#part("[data-state]").scrollIntoView({ block: "nearest" });
    this.#queue = this.#queue.then(() => this.#upload(content, method)).finally(() => (this.#inProgress -= 1));
  }

  async #upload(content, method) {
    const { limit, tooLarge } = this.#form.dataset;
    const reply = content.size > Number(limit) ? { error: tooLarge } : await this.#post(content, method);
    if (!reply.image) {
      this.#tell(reply.error, this.isAnswered ? "The image above is still the one that counts." : "");
      this.#part("[data-problem]").scrollIntoView({ block: "nearest" });
      return false;
    }
    this.#show(reply.image);
    this.#tell("", reply.note || "Your image is added. To replace it, drop, paste or choose another.");
    if ("preview" in this.#form.dataset) {
      this.#part("[data-has]").value = "yes";
      sessionStorage.setItem(PREVIEW_KEY + this.#fieldset.dataset.key, reply.image);
    } else {
      this.#shown.value = reply.image;
    }
    this.#fieldset.dispatchEvent(new Event("image-added", { bubbles: true }));
    return true;
  }

  #show(address) {
    Object.assign(this.#part("img"), { src: address, hidden: false });
    this.#part("[data-invitation]").hidden = true;
    this.#part("[data-choose]").textContent = "Choose another image";
  }

  async #post(content, method) {
    const body = new FormData();
    for (const hidden of this.#form.querySelectorAll('[type="hidden"]')) body.set(hidden.name, hidden.value);
    body.set("question", this.#fieldset.dataset.key);
    body.set("method", method);
    body.set("file", content, "image"); // Its real name stays on their computer.
    const attempt = async () => {
      const signal = AbortSignal.timeout?.(TIMEOUT_MS);
      const response = await fetch(this.#form.dataset.upload, { method: "POST", body, signal });
      // A proxy's limit may be lower than the study's.
      if (response.status === 413) return { error: "That file is too large. Pick a smaller picture." };
      if ([403, 404].includes(response.status)) return { error: "This page is out of date. Reload it." };
      const reply = response.status < 500 ? await response.json() : {};
      return (reply.image || reply.error) && reply;
    };
    // Once another image is given, this one would only be in its way.
    const unlessReplaced = async () => (await attempt().catch(() => null)) || (this.#inProgress > 1 && { error: "" });
    return keepTrying(unlessReplaced, () => this.#tell("", "Your image has not arrived yet, and we are retrying."));
  }

  #tell(problem, state) {
    this.#part("[data-problem]").textContent = problem;
    this.#part("[data-state]").textContent = state;
    this.#fieldset.classList.toggle("has-problem", Boolean(problem));
  }

  #part(selector) {
    return this.#fieldset.querySelector(selector);
  }
}

// Anywhere on the page will do: a drop that missed would otherwise leave the study for the image.
export function takeDropsAndPastes(questions) {
  const give = (event, transfer, method) => {
    const aimedAt = questions.find((question) => question.holds(event.target));
    const question = aimedAt ?? questions.find((one) => !one.isAnswered) ?? questions[0];
    const content = contentOf(transfer);
    if (content) question?.take(content, method);
  };
  const isTextFor = (event, transfer) => event.target.matches?.('[type="text"], [type="number"]') && !transfer.files.length;
  const highlight = (on) => document.body.classList.toggle("dragging", on);

  document.addEventListener("dragstart", (event) => event.target.matches?.("img") && event.preventDefault());
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    highlight(true);
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || highlight(false));
  document.addEventListener("drop", (event) => {
    highlight(false);
    if (isTextFor(event, event.dataTransfer)) return;
    event.preventDefault();
    give(event, event.dataTransfer, "drop");
  });
  document.addEventListener("paste", (event) => {
    if (isTextFor(event, event.clipboardData)) return;
    event.preventDefault();
    give(event, event.clipboardData, "paste");
  });
}

// A drag from a results page may hold a file, a shortcut, a link, or HTML with the picture in it.
function contentOf(transfer) {
  const files = [...transfer.files];
  const picture = files.find((file) => file.type.startsWith("image/") && file.size);
  if (picture) return picture;
  // A parsed document is inert: it loads nothing and runs nothing.
  const html = new DOMParser().parseFromString(transfer.getData("text/html"), "text/html");
  const sources = [...html.images].map((image) => image.getAttribute("src") ?? "");
  const texts = [...sources, transfer.getData("text/uri-list"), transfer.getData("text/plain")].filter(Boolean);
  const embedded = texts.filter((text) => /^\s*data:image\//i.test(text)).sort((a, b) => b.length - a.length)[0];
  if (embedded) return new Blob([embedded]);
  return files[0] ?? (texts.length ? new Blob([texts[0]]) : null);
}
