"""Split a posting's text into words."""

import html
import re
import unicodedata

LETTERS = re.compile(r"[^\W\d_]+")
# Scraped postings keep their markup. Only real tags are removed, since "<5 years" is text.
TAG = re.compile(
    r"</?(?:a|b|br|div|em|font|h[1-6]|hr|i|li|ol|p|span|strong|table|td|th|tr|u|ul)"
    r"(?:\s[^<>]{0,500})?/?>",
    re.IGNORECASE,
)
ENTITY = re.compile(r"&#?\w{2,8};")
SOFT_HYPHEN = "\xad"
COMMON_WORDS = (
    {"the", "and", "of", "to", "with", "in", "you", "is", "our", "will"},
    {"de", "e", "em", "com", "para", "que", "da", "na", "uma", "você"},
)
SAMPLE_LENGTH = 1000


def split_words(text: str) -> list[str]:
    """Runs of letters, accents kept, in lower case. Digits, symbols and emoji separate them."""
    text = ENTITY.sub(lambda found: html.unescape(found[0]), TAG.sub(" ", text))
    return LETTERS.findall(unicodedata.normalize("NFC", text).replace(SOFT_HYPHEN, "").lower())


def detect_language(text: str) -> str:
    """From the start of the text. Empty if that is inconclusive."""
    words = split_words(text[:SAMPLE_LENGTH])
    english, portuguese = (sum(word in common for word in words) for common in COMMON_WORDS)
    return "" if english == portuguese else "en" if english > portuguese else "pt"


def normalise_word(entry: str) -> str:
    if not (word := unicodedata.normalize("NFC", entry).strip().lower()) or len(word.split()) > 1:
        raise ValueError(f"'{entry}' is not one word.")
    return word
