from typing import Any

from django.db import migrations


class StateOnly(migrations.SeparateDatabaseAndState):
    """Operations that change no table. Django would rebuild one on SQLite for each of them."""

    def state_forwards(self, app_label: str, state: Any) -> None:
        # With this cache filled, each operation would render every related model again.
        vars(state).pop("apps", None)
        super().state_forwards(app_label, state)
