// Scrolling never changes an answer. Browsers hand the wheel and the scrolling keys to whichever
// control has the focus, which is usually the one that was filled in last.

const LINE_PX = 40;
const NUMBER = 'input[type="number"]';
const POINTED = 'input[type="range"], input[type="radio"], select:not([multiple], [size])';

let pointedAt = null;

function distance(key) {
  const [page, all] = [innerHeight * 0.875, document.documentElement.scrollHeight];
  return { ArrowUp: -LINE_PX, ArrowDown: LINE_PX, PageUp: -page, PageDown: page, Home: -all, End: all }[key];
}

function meansScrolling({ target, key }) {
  if (target.matches(NUMBER)) return !["Home", "End"].includes(key); // They move the caret.
  // Someone who came by the keyboard answers with the arrows. Someone who clicked is reading on.
  return target.matches(POINTED) && (target === pointedAt || key.startsWith("Page"));
}

addEventListener("pointerdown", ({ target }) => (pointedAt = target.closest("label")?.control ?? target), true);

addEventListener("keydown", (event) => {
  if (["Tab", "ArrowLeft", "ArrowRight"].includes(event.key)) pointedAt = null;
  // Alt and an arrow opens a list.
  if (event.altKey || !distance(event.key) || !meansScrolling(event)) return;
  event.preventDefault();
  scrollBy(0, distance(event.key));
}, true);

addEventListener("wheel", ({ target }) => {
  if (target === document.activeElement && target.matches(`${NUMBER}, select, [type="range"]`)) target.blur();
}, { capture: true, passive: true });
