"""Wikipedia's WIT files (Srinivasan and colleagues). An image's category is its page's title."""

from collections.abc import Iterator

from corpus.sources import table
from corpus.sources.base import SourceRequest, SourceRow
from foundation.errors import UserError
from foundation.tables import stream_reader

COLUMNS = [
    *("language", "page_url", "image_url", "page_title", "section_title"),
    *("hierarchical_section_title", "caption_reference_description"),
    *("caption_attribution_description", "caption_alt_text_description", "mime_type"),
    *("original_height", "original_width", "is_main_image", "attribution_passes_lang_id"),
    *("page_changed_recently", "context_page_description", "context_section_description"),
]
KEPT = {
    **{name: name for name in ("language", "page_url", "section_title", "is_main_image")},
    "caption": "caption_reference_description",
    "mime_type": "mime_type",
}
"""The rest are mostly whole paragraphs, which would be repeated for every label."""


def recognises(request: SourceRequest) -> bool:
    first = table.first_lines(request.path, 1) if table.recognises(request) else []
    cells = first[0].split("\t") if first else []
    headless = len(cells) > 3 and ".wikipedia.org/" in cells[1] and cells[2].startswith("http")
    return cells == COLUMNS or headless


def rows(request: SourceRequest) -> Iterator[SourceRow]:
    files = sorted(request.path.glob("[!.]*.tsv*")) if request.path.is_dir() else [request.path]
    for file in files:
        for number, cells in stream_reader.stream_known(file, COLUMNS, "\t").rows:
            row = dict(zip(COLUMNS, cells, strict=True))
            if "://" not in row["image_url"]:
                raise UserError(f"{file.name}, row {number}: WIT has a URL in its third column.")
            attributes = {name: row[column] for name, column in KEPT.items()}
            yield SourceRow(row["image_url"], category=row["page_title"], attributes=attributes)
