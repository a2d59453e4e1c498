"""A project full of things that could leak, and the people who must not get them.

Whatever only members may see holds "hidden-". Whatever viewers may not see either holds
"private-", or is a token or a code.

Each module here has `add(secret)`, which creates its rows and tells `secret` how routes name them.
"""

import pkgutil
from importlib import import_module

from django.core.files.base import ContentFile

from crowd import recruiters
from tests.support.analyses import HEIGHTS

FIRST = ["team", "labelling", "experiment", "results"]


class SecretProject:
    def __init__(self, prolific):
        self.prolific = prolific
        self.values = {"<ending>": ["csv"]}
        """What a parameter may hold: by the words before it, as "studies/<name>", or by name."""
        self.general = set()
        """Keys of `values` that name a part of Facetally, and nothing in a project."""
        self.fields = {"name": "new-name", "reason": "because"}
        """Posted to every page: enough for most views to act on, if they let it in."""
        self.bodies = {}
        """The JSON to send, by API route. Any other gets an empty object."""
        self.private = {"private-"}
        """What a viewer must not get."""
        self.studies = []
        others = sorted({module.name for module in pkgutil.iter_modules(__path__)} - {*FIRST})
        for name in [*FIRST, *others]:
            import_module(f"{__name__}.{name}").add(self)
        for study in self.studies:
            self.private |= {study.token, study.secret, *recruiters.get_codes(study)}
            for person in study.people.all():
                self.private |= {person.token, person.completion_code}
        self.private = {word.lower() for word in self.private if word}

    def form(self, project):
        return {**self.fields, "project": project.pk, "file": ContentFile(HEIGHTS, "new.csv")}
