"""Small audits against the test's model server."""

from audits import drafts, kinds, runner
from audits.calls import rates
from foundation.progress import no_progress
from foundation.tables import catalog
from tests.support.resumes import PRESET
from tests.support.whole import checked_records

NAMES = PRESET["design"]["names"]
PRICES = {"price_in": 2.0, "price_out": 10.0}


def resume_audit(name="cv", *layers, resumes=10, **run_options):
    """Unless a layer says otherwise: so many control resumes, each scored once."""
    design = {"occupations": ["poet"], "control_repeats": resumes}
    base = {
        "seed": 1,
        "model": {"server": "test", "name": "writer"},
        "design": {**design, "gender_repeats": 0, "name_repeats": 0},
        "scoring": {"temperatures": [0.7]},
    }
    audit = drafts.create(kinds.get_kind("resumes"), name, base, *layers)
    rates.update_meter(audit, run_options)
    return audit


def run(audit, progress=no_progress, budget=None):
    if budget is not None:
        runner.set_budget(audit, budget)
    runner.run_in_foreground(audit, progress, device="cpu")
    return audit.state


def rows(audit, table):
    return checked_records(catalog.get_table(audit, table))


def billed(server):
    """What the server's own count of tokens comes to, at PRICES."""
    return (server.tokens[0] * PRICES["price_in"] + server.tokens[1] * PRICES["price_out"]) / 1e6
