// A slider with no starting value, which would anchor the answer. Its number box is what is sent.

const THUMB_PX = 24;
const WOBBLE_PX = 10;
const MOVING_KEYS = /^(Arrow|Home$|End$)/;

export function connectSlider(fieldset) {
  const track = fieldset.querySelector(".track");
  const range = track.querySelector("input");
  const box = fieldset.querySelector(".amount input");
  const resting = range.value;
  let touch = null;
  let isSecondTap = false;

  function draw() {
    const unset = box.value === "" || Number.isNaN(Number(box.value));
    track.classList.toggle("unset", unset);
    range.value = unset ? resting : box.value;
    if (unset) range.setAttribute("aria-valuetext", "no answer yet");
    else range.removeAttribute("aria-valuetext");
  }

  function take() {
    box.value = range.value;
    box.dispatchEvent(new Event("input", { bubbles: true }));
  }

  function moveTo(x) {
    const { left, width } = range.getBoundingClientRect();
    range.value = Number(range.min) + ((x - left - THUMB_PX / 2) / (width - THUMB_PX)) * (range.max - range.min);
  }

  // A browser moves the thumb as a finger lands, before it knows whether the page will scroll. So a
  // touch is only shown while it runs along the line, and counts if it still does when it ends.
  function follow() {
    box.value = touch.before;
    touch.isDrag = !touch.isScroll && touch.along > WOBBLE_PX && touch.along > 2 * touch.across;
    if (touch.isDrag) {
      moveTo(touch.x);
      box.value = range.value;
    }
    draw();
  }

  function release({ type, targetTouches }) {
    if (!touch || targetTouches.length) return;
    touch.isScroll ||= type === "touchcancel";
    follow();
    const { isDrag, isScroll, isAimed, along, across, x } = touch;
    const isTap = isAimed && !isScroll && Math.max(along, across) <= WOBBLE_PX;
    touch = null;
    if (!isTap && !isDrag) return;
    moveTo(x);
    take();
  }

  range.addEventListener("pointerdown", ({ defaultPrevented }) => (isSecondTap = defaultPrevented));
  range.addEventListener("touchstart", ({ targetTouches: [{ clientX: x, clientY: y }], touches, cancelable }) => {
    // A touch that only stops a gliding page is not cancelable.
    touch ??= { before: box.value, isAimed: cancelable && !isSecondTap, x, startX: x, startY: y, along: 0, across: 0 };
    touch.isScroll ||= touches.length > 1;
  }, { passive: false });
  range.addEventListener("touchmove", ({ targetTouches: [{ clientX, clientY }] }) => {
    touch.x = clientX;
    touch.along = Math.max(touch.along, Math.abs(clientX - touch.startX));
    touch.across = Math.max(touch.across, Math.abs(clientY - touch.startY));
    follow();
  }, { passive: true });
  // The browser has taken the touch, to scroll or zoom.
  range.addEventListener("pointercancel", () => touch && (touch.isScroll = true));
  range.addEventListener("touchend", release);
  range.addEventListener("touchcancel", release);

  box.addEventListener("input", draw);
  range.addEventListener("input", () => (touch ? follow() : take()));
  // A click or a key that leaves the thumb where it rests sends no input event.
  range.addEventListener("click", take);
  range.addEventListener("keydown", ({ key, altKey, defaultPrevented }) => {
    if (MOVING_KEYS.test(key) && !altKey && !defaultPrevented) take();
  });
  track.hidden = false;
  draw();
}
