"""The coder's pages and their preview, and the console's pages on quality and reported images."""

from django.http import Http404, HttpRequest

from annotation.scheme import is_labelling
from crowd.models import Study
from crowd.views.console import find_study


def find_labelling(request: HttpRequest, name: str) -> Study:
    if not is_labelling(study := find_study(request, name)):
        raise Http404
    return study
