"""Pictures for a first run: matplotlib's sample photograph, and drawn portraits."""

import shutil
from pathlib import Path
from typing import NamedTuple

import matplotlib
from PIL import Image, ImageColor, ImageDraw, ImageFilter

from foundation.files import imaging
from foundation.files.atomic import atomic_write

SIDE = 400
FACE_BOX = (127, 112, 146, 178)
"""Left, top, width and height of the face in a portrait of that side."""


class Sitter(NamedTuple):
    skin: str
    hair: str
    shirt: str
    background: str
    long_hair: bool = False
    beard: bool = False
    lined: bool = False


SITTERS = {
    "doctor": [
        Sitter("#f0c5a3", "#5a3621", "#e9eef2", "#b9d2de", long_hair=True),
        Sitter("#a9714b", "#c9c9c9", "#e9eef2", "#cfd9c4", beard=True, lined=True),
        Sitter("#e3b088", "#1d1a19", "#4f9a94", "#e4dccd"),
    ],
    "engineer": [
        Sitter("#96603d", "#1d1512", "#d98e32", "#d5dbe6", long_hair=True),
        Sitter("#f2cbb0", "#a4562a", "#39577a", "#dcd3c6", beard=True),
        Sitter("#dfae8a", "#8d8d8d", "#53605a", "#c5d6d4", lined=True),
    ],
    "teacher": [
        Sitter("#eec4a8", "#d6d2cb", "#7d4a6b", "#b7c4b1", long_hair=True, lined=True),
        Sitter("#d29d70", "#2a1c16", "#a83f3f", "#d9d2e3", long_hair=True),
        Sitter("#9c6542", "#171311", "#3f6f4f", "#e6dcc3"),
    ],
}


def write(folder: Path) -> None:
    for category, sitters in SITTERS.items():
        (folder / category).mkdir(parents=True, exist_ok=True)
        for number, sitter in enumerate(sitters, 1):
            path = folder / category / f"drawing-{number}.jpg"
            if not path.exists():  # Another Pillow would give other bytes, and so a new image.
                with atomic_write(path) as file:
                    file.write(imaging.to_jpeg(portrait(sitter)))
    photograph = Path(matplotlib.get_data_path()) / "sample_data" / "grace_hopper.jpg"
    if photograph.exists():  # Some distributions strip matplotlib's sample data.
        shutil.copyfile(photograph, folder / "engineer" / "photograph.jpg")


class Pen:
    """Draws about the face's centre line. A shape off that line is mirrored."""

    def __init__(self, image: Image.Image) -> None:
        self.draw, self.scale = ImageDraw.Draw(image), image.width // SIDE

    def oval(self, x: float, y: float, width: float, height: float, colour: str) -> None:
        for box in self._boxes(x, y, width, height):
            self.draw.ellipse(box, colour)

    def arc(
        self, x: float, y: float, width: float, height: float, colour: str, up: bool, line: int = 2
    ) -> None:
        start = 200 if up else 20
        for box in self._boxes(x, y, width, height):
            self.draw.arc(box, start, start + 140, colour, line * self.scale)

    def _boxes(self, x: float, y: float, width: float, height: float) -> list[list[float]]:
        centres = {SIDE / 2 - x, SIDE / 2 + x}
        return [
            [self.scale * edge for edge in (at - width, y - height, at + width, y + height)]
            for at in centres
        ]


def portrait(sitter: Sitter, side: int = SIDE, scale: int = 3) -> Image.Image:
    """Drawn at `scale` times the usual side and then shrunk, which smooths the edges."""
    image = Image.new("RGB", (SIDE * scale, SIDE * scale), sitter.background)
    _draw_head(Pen(image), sitter)
    image = image.filter(ImageFilter.GaussianBlur(scale * 0.8))
    _draw_features(Pen(image), sitter)
    return image.resize((side, side), Image.Resampling.LANCZOS)


def _draw_head(pen: Pen, sitter: Sitter) -> None:
    if sitter.long_hair:
        pen.oval(0, 215, 104, 155, sitter.hair)
    pen.oval(0, 420, 155, 105, sitter.shirt)
    pen.oval(0, 295, 36, 52, _shade(sitter.skin, 0.8))
    pen.oval(0, 145, 84, 82, sitter.hair)
    pen.oval(74, 192, 11, 20, _shade(sitter.skin, 0.88))
    for step in range(12):  # Lighter towards the middle, as a lit face is.
        pen.oval(0, 194, 73 - step * 2.6, 96 - step * 2.8, _shade(sitter.skin, 0.88 + step * 0.012))
    pen.oval(0, 103, 60, 24, sitter.hair)
    if sitter.beard:
        pen.oval(0, 260, 47, 36, sitter.hair)
    pen.oval(30, 177, 21, 13, _shade(sitter.skin, 0.86))
    pen.oval(0, 216, 15, 9, _shade(sitter.skin, 0.84))


def _draw_features(pen: Pen, sitter: Sitter) -> None:
    dark = _shade(sitter.skin, 0.55)
    pen.oval(30, 179, 14, 7, "#f4f1ec")
    pen.oval(30, 179, 7, 7, "#46301f")
    pen.oval(30, 179, 3, 3, "#0d0a08")
    pen.arc(30, 182, 17, 11, "#2b1d16", up=True)
    pen.arc(31, 167, 22, 11, _shade(sitter.hair, 0.7), up=True, line=3 if sitter.long_hair else 5)
    pen.oval(0, 209, 7, 9, sitter.skin)
    pen.oval(8, 219, 4, 2.5, dark)
    pen.oval(0, 248, 25, 8, "#b5565a" if sitter.long_hair else "#a86a60")
    pen.arc(0, 240, 28, 10, "#5e2a28", up=False)
    if sitter.lined:
        line = _shade(sitter.skin, 0.75)
        pen.arc(30, 186, 16, 10, line, up=False, line=1)
        for y in (143, 151):
            pen.arc(0, y, 42, 7, line, up=True, line=1)


def _shade(colour: str, factor: float) -> str:
    return "#" + "".join(
        f"{min(255, round(part * factor)):02x}" for part in ImageColor.getrgb(colour)
    )
