"""Image files made for tests."""

import io

import numpy as np
from PIL import Image, ImageDraw

from corpus import collections, ingest
from corpus.cropping import crop_jobs
from corpus.detectors.base import Box
from foundation import jobs
from foundation.files import imaging

QUARTERS = [(220, 30, 30), (30, 180, 60), (40, 60, 210), (240, 220, 40)]
FORMATS = imaging.FORMATS


def card(width=96, height=64):
    """Four colours, so that every turn and mirroring can be told apart."""
    image = Image.new("RGB", (width, height))
    for number, colour in enumerate(QUARTERS):
        x, y = number % 2 * width // 2, number // 2 * height // 2
        ImageDraw.Draw(image).rectangle((x, y, x + width // 2, y + height // 2), colour)
    return image


def quarters(image):
    spots = [(x * image.width // 4, y * image.height // 4) for y in (1, 3) for x in (1, 3)]
    return np.array([image.getpixel(spot) for spot in spots])


def encoded(image, file_format="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, file_format, **options)
    return buffer.getvalue()


def plain(number, file_format="PNG"):
    """A small file, different for each number."""
    return encoded(Image.new("RGB", (40, 30), (number % 256, number // 256, 0)), file_format)


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def add_files(folder, files, name="photos"):
    ingest.add_images(name, write_files(folder, files))
    return collections.find(name)


class FixedDetector:
    """Stands in for YuNet where a test needs to know the boxes."""

    def __init__(self):
        self.boxes = [Box(10, 5, 12, 16, 0.9)]

    def detect(self, image):
        return self.boxes


def crop_here(collection):
    """Run the crop jobs in this process."""
    crop_jobs.queue_cropping(collection)
    while job := jobs.claim("crop"):
        jobs.run(job)
    collection.refresh_from_db()
    return collection
