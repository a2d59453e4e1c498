// The second half of a double tap, click or Enter must not land on whatever the first half brought
// up. It is known by where it falls and when: in the same place, too soon to have been aimed.
// A plain script and no module, since it must be listening before the page can be pressed.
{
  const KEY = "last-press";
  const REPEAT_MS = 700; // After the last press. Systems allow a double click 500.
  const UNSEEN_MS = 500; // After the page appears, since on a slow connection people press again.
  const MOUSE_PX = 8;
  const FINGER_PX = 36;

  let last = null; // Its `target` is known only on the page where it was made.
  let shownAt = Infinity;
  let reach = MOUSE_PX;
  let isDropping = false;

  const timeOf = (event) => Date.now() - (performance.now() - event.timeStamp);

  const note = (press, target) => {
    last = press && { ...press, target };
    try {
      // The next page opens at its top.
      sessionStorage.setItem(KEY, JSON.stringify(press && { ...press, target: undefined, scrolled: 0 }));
    } catch {
      // Storage is refused, so only this page is guarded.
    }
  };

  const isSoon = (event) => timeOf(event) - last.at < REPEAT_MS || (!last.target && event.timeStamp - shownAt < UNSEEN_MS);

  const drop = (event) => {
    event.preventDefault();
    event.stopImmediatePropagation();
    // A third press goes the same way, but steady pressing gets through in the end.
    const first = last.first ?? last.at;
    note({ ...last, first, at: Math.min(timeOf(event), first + REPEAT_MS) }, last.target);
  };

  const isSecondTap = (event) =>
    last?.reach &&
    !last.target?.contains(event.target) &&
    last.scrolled === scrollY &&
    Math.hypot(event.clientX - last.x, event.clientY - last.y) <= last.reach &&
    isSoon(event);

  const isSecondKey = (event) => {
    if (last?.key !== event.key || last.target === event.target) return false;
    // Anything else on a new page has the focus because the person moved it there.
    return (last.target || event.target.matches("body, [autofocus]")) && (event.repeat || isSoon(event));
  };

  const listen = (type, listener) => addEventListener(type, listener, true);

  listen("pointerdown", (event) => {
    reach = event.pointerType === "mouse" ? MOUSE_PX : FINGER_PX;
    isDropping = reach === FINGER_PX && isSecondTap(event);
    if (isDropping) event.preventDefault(); // For a slider, which acts on the touch itself.
  });
  // A tap sends this too, even if the finger came down on the page before.
  listen("mousedown", (event) => {
    isDropping = isSecondTap(event);
    if (isDropping) drop(event);
  });
  listen("click", (event) => {
    if (!event.detail) return; // A key's or a script's.
    if (isDropping) return drop(event);
    const button = event.target.closest("a, button");
    note(button && { at: timeOf(event), x: event.clientX, y: event.clientY, scrolled: scrollY, reach }, button);
  });
  listen("keydown", (event) => {
    if (isSecondKey(event)) return drop(event);
    note(["Enter", " "].includes(event.key) ? { at: timeOf(event), key: event.key } : null, event.target);
  });
  // Whoever fills something in has seen the page. A slider, though, stirs at any touch.
  listen("input", ({ isTrusted, target }) => isTrusted && target.type !== "range" && note(null));

  // One address shows every page, so the last page's scroll would hide this one's top and messages.
  history.scrollRestoration = "manual";
  const noteShown = () => (shownAt = performance.now());
  requestAnimationFrame(noteShown);
  addEventListener("load", noteShown); // Its picture has arrived, and has moved what is below it.
  try {
    last = JSON.parse(sessionStorage.getItem(KEY));
  } catch {
    // As above.
  }
}
