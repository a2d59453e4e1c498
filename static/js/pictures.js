// Preloads the pictures of the coder's assigned faces.

const RETRY_MS = 2000;

export class Pictures {
  #base;
  #listeners;
  #images = new Map();

  // listeners: changed(), missing()
  constructor(base, listeners) {
    this.#base = base;
    this.#listeners = listeners;
  }

  // Load these tasks' pictures, and release all others.
  keep(tasks) {
    for (const task of this.#images.keys()) {
      if (!tasks.includes(task)) this.#images.delete(task);
    }
    for (const task of tasks) {
      if (!this.#images.has(task)) this.#load(task);
    }
  }

  ready(task) {
    const image = this.#images.get(task);
    return image?.complete && image.naturalWidth ? image : null;
  }

  failed(task) {
    return Boolean(this.#images.get(task)?.dataset.failed);
  }

  #load(task) {
    const image = new Image();
    const address = `${this.#base}faces/${task}.jpg`;
    image.alt = "The picture to describe";
    image.dataset.task = task;
    image.onload = this.#listeners.changed;
    image.onerror = () => {
      // It may have been reported or erased since it was assigned.
      if (!image.dataset.failed) this.#listeners.missing();
      image.dataset.failed = "yes";
      this.#listeners.changed();
      setTimeout(() => {
        if (this.#images.get(task) === image) image.src = address;
      }, RETRY_MS);
    };
    image.src = address;
    this.#images.set(task, image);
  }
}
