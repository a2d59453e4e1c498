"""What WCAG 2.2 AA asks, and axe cannot tell."""

CONTROLS = "a[href], button:enabled, input:enabled, textarea, summary, [contenteditable]"
STOPS = f"""() => [...document.querySelectorAll("{CONTROLS}")]
  .filter((one) => one.checkVisibility() && !one.closest("fieldset:disabled"))
  .filter((one) => one.type !== "radio" || one === document.getElementsByName(one.name)[0])
  .map((one) => one.outerHTML)"""
FOCUS = """() => {
  const control = document.activeElement;
  const shown = control.closest(".option, label.button") ?? control;
  const box = shown.getClientRects()[0];
  const onTop = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
  return {
    html: control.outerHTML,
    outlined: parseFloat(getComputedStyle(shown).outlineWidth) >= 2
      && getComputedStyle(shown).outlineStyle !== "none",
    uncovered: shown.contains(onTop),
  };
}"""
SPILLED = """() => [document.documentElement, ...document.querySelectorAll(".option, button")]
  .filter((one) => one.scrollWidth > one.clientWidth + 1)
  .map((one) => one.outerHTML.slice(0, 120))"""


def assert_tab_reaches_everything(page):
    """In the order of the page, each control with an outline that nothing covers."""
    for expected in page.evaluate(STOPS):
        page.keyboard.press("Tab")
        found = page.evaluate(FOCUS)
        assert found == {"html": expected, "outlined": True, "uncovered": True}, (expected, found)


def assert_text_can_double(page):
    size = page.viewport_size
    page.set_viewport_size({**size, "width": 640})
    page.evaluate("document.documentElement.style.fontSize = '200%'")
    assert not (spilled := page.evaluate(SPILLED)), spilled
    page.set_viewport_size(size)
