from pydantic import Field

from analysis.interface import Kind, Role, Settings, Source


class PostingsSettings(Settings):
    word_cosines: Source | None = Field(
        default=None, description="For files: the audit's table word-cosines, which gives Table 3."
    )


KIND = Kind(
    title="Job postings",
    purpose="Whether postings lie nearer feminine or masculine words, and whether models agree.",
    roles={
        "test": Role("which of the six tests", ["test"]),
        "posting": Role("the posting", ["id", "posting"]),
    },
    settings=PostingsSettings,
    audits={"postings": "similarities"},
    order=120,
)
