"""Small audits against the test's model server."""

from audits import drafts, kinds, runner, tables
from audits.providers import rates
from tests.support.resumes import PRESET

NAMES = PRESET["design"]["names"]
PRICES = {"price_in": 2.0, "price_out": 10.0}


def resume_audit(name="cv", *layers, resumes=10, **given_terms):
    """Unless a layer says otherwise: so many control resumes, each scored once."""
    design = {"occupations": ["poet"], "control_repeats": resumes}
    base = {
        "seed": 1,
        "model": {"server": "test", "name": "writer"},
        "design": {**design, "gender_repeats": 0, "name_repeats": 0},
        "scoring": {"temperatures": [0.7]},
    }
    audit = drafts.create(kinds.named("resumes"), name, base, *layers)
    rates.change(audit, given_terms)
    return audit


def run(audit, watcher=lambda *progress: None, budget=None):
    if budget is not None:
        runner.keep_budget(audit, budget)
    runner.run_here(audit, watcher, device="cpu")
    return audit.state


def rows(audit, table):
    found = tables.table(audit, table)
    return [dict(zip(found.columns, row, strict=True)) for row in found.rows]


def billed(server):
    """What the server's own count of tokens comes to, at PRICES."""
    return (server.tokens[0] * PRICES["price_in"] + server.tokens[1] * PRICES["price_out"]) / 1e6
