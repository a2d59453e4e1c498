"""Potato, the closest peer, with the same job: one gunicorn worker of 8 threads on the loopback."""

import json
import re
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks import support
from benchmarks.speed.browsers import Browser

QUESTIONS = {
    "has_face": ["yes", "no"],
    "gender": ["female", "male", "non-binary"],
    "age_bin": [str(number) for number in range(1, 8)],
}
CONFIG = {
    "annotation_task_name": "Faces",
    "task_dir": ".",
    "output_annotation_dir": "output",
    "data_files": ["faces.jsonl"],
    "item_properties": {"id_key": "id", "text_key": "text"},
    "login": {"type": "url_direct", "url_argument": "PROLIFIC_PID"},
    "assignment_strategy": "random",
    "num_annotators_per_item": 3,
    "max_annotations_per_user": 300,
    "annotation_schemes": [
        {"annotation_type": "radio", "name": name, "description": name, "labels": labels}
        for name, labels in QUESTIONS.items()
    ],
}


@dataclass
class Potato(support.Server):
    folder: Path

    def stored_labels(self) -> int:
        states = (json.loads(one.read_text()) for one in self.folder.rglob("user_state.json"))
        return sum(len(state["instance_id_to_label_to_value"]) for state in states)


def version(venv: Path) -> str:
    script = "import importlib.metadata as m; print(m.version('potato-annotation'))"
    return subprocess.check_output([venv / "bin/python", "-c", script], text=True).strip()


@contextmanager
def serving(venv: Path, faces: int, under: Path) -> Iterator[Potato]:
    with (
        tempfile.TemporaryDirectory(dir=under) as name,
        socket.create_server(("127.0.0.1", 0)) as listener,
        (log := Path(name, "log")).open("w") as output,
    ):
        folder, port = Path(name), listener.getsockname()[1]
        (folder / "config.yaml").write_text(json.dumps(CONFIG))
        items = ({"id": f"face-{n}", "text": f"<img src='/{n}.jpg'>"} for n in range(faces))
        (folder / "faces.jsonl").write_text("\n".join(map(json.dumps, items)))
        command = [
            *(str(venv / "bin/gunicorn"), "--workers=1", "--threads=8", "--timeout=300"),
            *(f"--bind=fd://{listener.fileno()}", "potato.flask_server:create_app('config.yaml')"),
        ]
        environment = {"HOME": name, "HF_HUB_OFFLINE": "1"}
        with subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdout=output,
            stderr=output,
            pass_fds=[listener.fileno()],
        ) as process:
            listener.close()
            try:
                yield Potato(f"http://127.0.0.1:{port}", psutil.Process(process.pid), folder)
            except OSError as error:
                raise RuntimeError(f"Potato stopped:\n{log.read_text()[-2000:]}") from error
            finally:
                process.terminate()


class PotatoCoder:
    def __init__(self, address: str, name: str) -> None:
        self.browser = Browser(address)
        self.browser.get(f"/?PROLIFIC_PID={name}")
        self.labels = 0

    def label(self) -> None:
        page = self.browser.get("/annotate").decode()
        [field] = re.findall(r'<input[^>]* id="instance_id"[^>]*>', page)
        item = {"instance_id": re.findall('value="(.*?)"', field)[0]}
        answers = {f"{name}:{labels[0]}": labels[0] for name, labels in QUESTIONS.items()}
        self.browser.post_json("/updateinstance", {**item, "annotations": answers})
        move = {**item, "action": "next_instance"}
        self.browser.post_json("/annotate", move, {"X-Potato-Navigation": "1"})
        self.labels += 1
