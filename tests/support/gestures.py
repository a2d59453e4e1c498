"""Input as a hand gives it, through Chromium's own pipeline."""

import time

STEPS = 6


def point(locator, share=0.5):
    """On its middle line, this far along it."""
    box = locator.bounding_box()
    return box["x"] + share * box["width"], box["y"] + box["height"] / 2


def swipe(page, start, *moves, flings=False):
    """One finger, through each (right, down) in turn."""
    session = page.context.new_cdp_session(page)
    clock = time.time()

    def touch(kind, after, *at):
        nonlocal clock
        clock += after
        points = [{"x": x, "y": y} for x, y in at]
        event = {"type": kind, "touchPoints": points, "timestamp": clock}
        session.send("Input.dispatchTouchEvent", event)

    x, y = start
    touch("touchStart", 0, (x, y))
    for right, down in moves:
        for _ in range(STEPS):
            x, y = x + right / STEPS, y + down / STEPS
            touch("touchMove", 0.005, (x, y))
    touch("touchEnd", 0 if flings else 0.1)
    session.detach()


def press_at(page, at, *, when, finger):
    """A click or a tap that was made at this `time.time()`, however busy the machine is."""
    session = page.context.new_cdp_session(page)
    place = {"x": at[0], "y": at[1]}
    if finger:
        for kind, points in (("touchStart", [place]), ("touchEnd", [])):
            event = {"type": kind, "touchPoints": points, "timestamp": when}
            session.send("Input.dispatchTouchEvent", event)
    else:
        for kind in ("mousePressed", "mouseReleased"):
            event = {"type": kind, **place, "button": "left", "clickCount": 1, "timestamp": when}
            session.send("Input.dispatchMouseEvent", event)
    session.detach()
