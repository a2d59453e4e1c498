from foundation.web.shortcuts import chosen_project, project_to_edit  # noqa: F401
