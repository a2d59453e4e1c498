from pydantic import Field

from analysis.interface import InputOptions, Kind, Role, Source


class PostingsOptions(InputOptions):
    word_cosines: Source | None = Field(
        default=None,
        description="For files: the audit's table word-cosines, which is needed for Table 3.",
    )


KIND = Kind(
    title="Job postings",
    purpose="Whether postings are closer to feminine or masculine words, and whether models agree.",
    roles={
        "test": Role("which of the six tests", ["test"]),
        "posting": Role("the posting", ["id", "posting"]),
    },
    options=PostingsOptions,
    audits={"postings": "similarities"},
    order=120,
)
