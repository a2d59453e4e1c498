"""How fast an upload is answered with 8 people uploading at once, and the web process's memory.

Each person sends their next image as soon as the last is answered, which no real one does.

    python -m benchmarks.uploads [--each 20]
"""

import argparse
import io
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
import numpy as np
import pillow_heif
from PIL import Image

from benchmarks.support import Server, machine, scratch_home, serving

PEOPLE = 8
SEARCH_SECONDS = 2
CASES = [
    ("JPEG", (1600, 1200), 1_000_000),
    ("JPEG", (2560, 1700), 1_000_000),
    ("JPEG", (4032, 3024), 1_000_000),
    ("PNG", (900, 675), 1_000_000),
    ("WEBP", (2000, 1333), 1_000_000),
    ("PNG", (4032, 3024), 12_000_000),
    ("HEIF", (4032, 3024), 1_500_000),
]


def grainy(file_format: str, size: tuple[int, int], wanted_bytes: int) -> bytes:
    """Smooth colours, with as much grain as brings the file to its size."""
    chance = np.random.default_rng(0)
    coarse = Image.fromarray(chance.integers(40, 215, (24, 32, 3), np.uint8))
    smooth = np.asarray(coarse.resize(size, Image.Resampling.BICUBIC), np.float32)
    grain = chance.standard_normal((size[1], size[0], 1), np.float32)
    options = {"HEIF": {"quality": 50, "enc_params": {"preset": "ultrafast"}}, "PNG": {}}
    low, high = 0.0, 40.0
    for _ in range(9):
        strength, buffer = (low + high) / 2, io.BytesIO()
        pixels = Image.fromarray((smooth + strength * grain).clip(0, 255).astype(np.uint8))
        pixels.save(buffer, file_format, **options.get(file_format, {"quality": 85}))
        if abs(buffer.tell() / wanted_bytes - 1) < 0.05:
            break
        low, high = (strength, high) if buffer.tell() < wanted_bytes else (low, strength)
    return buffer.getvalue()


def start_people() -> list[str]:
    from crowd.participants import flow
    from crowd.studies import lifecycle

    study = lifecycle.create("uploads", {"design": "image-search"})
    lifecycle.open_study(study)
    everyone = [flow.arrive(study) for _ in range(PEOPLE)]
    for person in everyone:
        flow.consent(person)
        flow.save_demographics(person, {})
        flow.start(person)
    return [person.get_absolute_url() for person in everyone]


def upload(client: httpx.Client, content: bytes, times: int, path: str) -> list[float]:
    client.get(path).raise_for_status()
    time.sleep(SEARCH_SECONDS)
    form, waits = {"position": "0", "question": "image"}, []
    for _ in range(times):
        began = time.perf_counter()
        client.post(f"{path}uploads", data=form, files={"file": content}).raise_for_status()
        waits.append(time.perf_counter() - began)
    return waits


def measure(server: Server, paths: list[str], content: bytes, each: int) -> str:
    peak, done = 0, threading.Event()

    def watch_memory() -> None:
        nonlocal peak
        while not done.wait(0.005):
            peak = max(peak, server.process.memory_info().rss)

    with (
        httpx.Client(base_url=server.address, timeout=120, trust_env=False) as client,
        ThreadPoolExecutor(PEOPLE + 1) as threads,
    ):
        threads.submit(watch_memory)
        try:
            waits = np.ravel(list(threads.map(partial(upload, client, content, each), paths)))
        finally:
            done.set()
    median, slow = np.percentile(waits, [50, 95]) * 1000
    return f"median {median:,.0f} ms, 95th percentile {slow:,.0f} ms, peak {peak / 1e6:.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--each", type=int, default=20, help="uploads a person, of each 1 MB file")
    each = parser.parse_args().each
    pillow_heif.register_heif_opener()
    files = [grainy(*case) for case in CASES]
    print(machine())
    with scratch_home():
        paths = start_people()
        with serving() as server:
            print(f"The first uploads of a new server: {measure(server, paths, files[0], 1)}")
            for (file_format, size, wanted), content in zip(CASES, files, strict=True):
                result = measure(server, paths, content, each if wanted == 1_000_000 else 2)
                print(f"{file_format} {size[0]} x {size[1]}, {len(content) / 1e6:.2f} MB: {result}")


if __name__ == "__main__":
    main()
