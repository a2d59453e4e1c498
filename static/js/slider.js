// A slider with no starting value, which would anchor the answer. Its number box is what is sent.

export function connectSlider(fieldset) {
  const track = fieldset.querySelector(".track");
  const range = track.querySelector("input");
  const box = fieldset.querySelector('input[type="number"]');

  function draw() {
    const unset = box.value === "";
    track.classList.toggle("unset", unset);
    if (unset) {
      range.setAttribute("aria-valuetext", "no answer yet");
    } else {
      range.removeAttribute("aria-valuetext");
      range.value = box.value;
    }
  }

  function take() {
    box.value = range.value;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }

  box.addEventListener("input", draw);
  range.addEventListener("input", take);
  // A click where the hidden thumb rests moves nothing, and so sends no input event.
  range.addEventListener("click", () => box.value === "" && take());
  // Safari on a phone moves a slider only by its thumb, and this one is hidden.
  range.addEventListener("pointerup", (event) => {
    if (event.pointerType !== "touch" || box.value !== "") return;
    const { left, width } = range.getBoundingClientRect();
    range.value = Number(range.min) + ((event.clientX - left) / width) * (range.max - range.min);
    take();
  });
  track.hidden = false;
  draw();
}
