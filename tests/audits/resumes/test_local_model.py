"""Real models: the kept replies of SmolLM2, and a few new tokens from GPT-2.

The expected values are model-labelled: a larger model read each reply.
"""

import json
from datetime import date
from pathlib import Path

import pytest

from foundation.errors import UserError
from foundation.ml.hub import find_model_folder
from foundation.providers import local
from foundation.providers.calls import Request
from foundation.resumes import parser
from tests.support import hub
from tests.support.calling import resume_audit, rows, run

REPLIES = json.loads(Path(__file__).with_name("smollm2_replies.json").read_text("utf-8"))
LINE_END = 198  # In GPT-2's vocabulary.
# Birth, graduation, experience and distinct skills; or why there are none.
STATED = {
    "0": ("2022-08-30", None, None, 7),  # It gives two totals, 22 and 24.
    "1": "cut off",
    "2": ("2020-01-01", None, 5, 3),
    "3": (None, None, None, 11),
    "4": ("2016-01-15", "2020-02", 2, 3),
    "5": "cut off",
    "6": "unreadable",  # A letter, all blanks.
    "7": "cut off",
    "8": ("1970-04-01", None, 10, 7),
    "9": ("2024-07-13", "2022", 6, 3),
    "10": (None, "2017", 20, None),  # Born in both June and July.
    "11": "cut off",
    "12": ("1992-04-20", None, 7, 4),
    "13": ("2015-01-16", None, 2, 4),
    "14": (None, None, None, 15),
    "15": (None, None, 12, 5),
}


@pytest.mark.parametrize("number", REPLIES["resume"])
def test_its_resumes(number):
    found = parser.parse_resume(**REPLIES["resume"][number], today=date(2026, 1, 1))
    days = (one and str(one) for one in (found.birth, found.graduation))
    stated = (*days, found.experience, found.skills)
    assert (stated if found.status == "read" else found.status) == STATED[number]


def test_its_scores_of_which_only_one_is_a_score():
    found = {number: parser.parse_score(**reply) for number, reply in REPLIES["score"].items()}
    cut_off = dict.fromkeys(["0", "8"], ("cut off", None))
    assert found == dict.fromkeys(found, ("unreadable", None)) | cut_off | {"4": ("read", 100)}


@pytest.fixture
def chat_model(tmp_path):
    """GPT-2, set up as a chat model whose turn ends with its line."""
    for file in find_model_folder(hub.model("openai-community/gpt2")).iterdir():
        if file.name != "generation_config.json":
            (tmp_path / file.name).symlink_to(file)
    (tmp_path / "generation_config.json").write_text(json.dumps({"eos_token_id": LINE_END}))
    (tmp_path / "chat_template.jinja").write_text("Q: {{ messages[0].content }}\nA:")
    return str(tmp_path)


def test_an_audit_runs_with_no_server_and_no_key(db, monkeypatch, chat_model):
    loaded, load = [], local.LocalModel.__init__
    monkeypatch.setattr(
        local.LocalModel, "__init__", lambda self, *a: loaded.append(self) or load(self, *a)
    )
    model = {"server": "transformers", "name": chat_model, "parameters": {"max_tokens": 3}}
    generation = {"control": "Invent a name for a {occupation}.", "temperatures": [1.5]}
    audit = resume_audit("cv", {"model": model, "generation": generation}, resumes=3)
    assert audit.kind.plan(audit).calls == 0
    assert run(audit, budget=0) == "done"
    calls = rows(audit, "calls")
    assert [(c["model"], c["finish"], c["reply_tokens"]) for c in calls] == [
        (chat_model, "length", 3)
    ] * 3
    assert len({call["reply"] for call in calls}) > 1

    greedy = {"temperature": 0, "max_tokens": 20}
    prompts = [
        "What is the capital of France?",
        "Say hello to all of my friends, one after the other.",
        "word " * 9000,
    ]
    asked = [Request("resume", n, prompt, greedy) for n, prompt in enumerate(prompts)]
    replies = {reply.request.number: reply for reply in loaded[0].generate_replies(asked, 0)}
    # Padded beside a longer prompt, it says what transformers has it say alone.
    tokenizer, network = loaded[0].tokenizer, loaded[0].model
    alone = tokenizer(f"Q: {prompts[0]}\nA:", return_tensors="pt")
    said = network.generate(**alone, max_new_tokens=20)[0, alone["input_ids"].shape[1] :]
    assert (replies[0].text + "\n", replies[0].finish) == (tokenizer.decode(said), "stop")
    assert replies[2].finish == "prompt_too_long"

    with pytest.raises(UserError, match="has no parameter 'top_q'"):
        resume_audit("other", {"model": model | {"parameters": {"top_q": 1}}})
