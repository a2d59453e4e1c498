"""Frames sampled from video files, at even intervals."""

import math
import os
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import TYPE_CHECKING

from corpus.sources import category_table, folder
from corpus.sources.base import SourceRequest, SourceRow, encode_location
from foundation.errors import UserError
from foundation.files import imaging

if TYPE_CHECKING:
    from cv2 import VideoCapture

SUFFIXES = (
    ".mp4",
    ".m4v",
    ".mov",
    ".mkv",
    ".webm",
    ".avi",
    ".mpg",
    ".mpeg",
    ".wmv",
    ".flv",
    ".ogv",
)
SIDECAR_SUFFIXES = (".txt", ".srt", ".vtt", ".json", *category_table.EXTENSIONS)
FILES_SAMPLED = 50
QUALITY = 95


def recognises(request: SourceRequest) -> bool:
    """A folder of photographs often holds a few videos too."""
    paths = islice(folder.walk(request.path), FILES_SAMPLED)
    extensions = [p.suffix.lower() for p in (paths if request.path.is_dir() else [request.path])]
    found = set(extensions) - set(SIDECAR_SUFFIXES)
    return bool(found) and found <= set(SUFFIXES)


def rows(request: SourceRequest) -> Iterator[SourceRow]:
    if request.path.is_file():
        root, paths = request.path.parent, iter([request.path])
    else:
        root = request.path
        paths = (path for path in folder.walk(root) if path.suffix.lower() in SUFFIXES)
    for path in paths:
        name = folder.relative_name(root, path)
        rate, frames = _measure(path)
        if not frames and request.path.is_file():
            raise UserError(f"{name} is not a video that can be read.")
        if not frames:
            yield SourceRow(name, problem="not a video that can be read")
        step = max(request.every * rate, 1)
        for frame in (round(number * step) for number in count()):
            if frame >= frames:
                break
            seconds = f"{frame / rate:.3f}"
            attributes = {"video": name, "seconds": seconds, "frame": str(frame)}
            location = encode_location(path, str(frame))
            yield SourceRow(f"{name}#t={seconds}", location, name.rpartition("/")[0], attributes)


def _open(path: Path) -> "VideoCapture":
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # We report a bad file ourselves.
    import cv2

    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_ERROR)
    return cv2.VideoCapture(os.fspath(path), cv2.CAP_FFMPEG)


def _measure(path: Path) -> tuple[float, int]:
    """The frame rate and the number of frames."""
    import cv2

    capture = _open(path)
    try:
        rate, frames = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
        if not (math.isfinite(rate) and rate > 0 and capture.grab()):
            return 1, 0
        if not 0 < frames < 1e9:  # A recorded stream does not say.
            frames = 1 + sum(iter(capture.grab, False))
        return rate, int(frames)
    finally:
        capture.release()


class FrameReader:
    """Reads frames in sequence, since seeking is inexact in many formats."""

    def __init__(self) -> None:
        self.capture: VideoCapture | None = None
        self.path, self.next = Path(), 0

    def read(self, path: Path, frame: int) -> bytes:
        from PIL import Image

        if self.capture is None or path != self.path or frame < self.next:
            self.close()
            path.stat()
            self.capture, self.path, self.next = _open(path), path, 0
        while self.next < frame and self.capture.grab():
            self.next += 1
        found, pixels = self.capture.read() if self.next == frame else (False, None)
        if not found or pixels is None:
            raise imaging.BadImageError("the video ends, or is damaged, before this frame")
        self.next += 1
        return imaging.to_jpeg(Image.fromarray(pixels[:, :, ::-1]), QUALITY)

    def close(self) -> None:
        if self.capture:
            self.capture.release()
        self.capture = None
