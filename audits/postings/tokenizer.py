"""From a posting's text to its words."""

import html
import re
import unicodedata

LETTERS = re.compile(r"[^\W\d_]+")
# Scraped postings keep their markup. Only real tags go, since "<5 years" is text.
TAG = re.compile(
    r"</?(?:a|b|br|div|em|font|h[1-6]|hr|i|li|ol|p|span|strong|table|td|th|tr|u|ul)"
    r"(?:\s[^<>]{0,500})?/?>",
    re.IGNORECASE,
)
ENTITY = re.compile(r"&#?\w{2,8};")
SOFT_HYPHEN = "\xad"
COMMONEST = {
    "en": {"the", "and", "of", "to", "with", "in", "you", "is", "our", "will"},
    "pt": {"de", "e", "em", "com", "para", "que", "da", "na", "uma", "você"},
}
CHARACTERS_TO_TELL = 1000


def words_of(text: str) -> list[str]:
    """Runs of letters, accents kept, in lower case. Digits, symbols and emoji part them."""
    text = ENTITY.sub(lambda found: html.unescape(found[0]), TAG.sub(" ", text))
    return LETTERS.findall(unicodedata.normalize("NFC", text).replace(SOFT_HYPHEN, "").lower())


def language_of(text: str) -> str:
    """Empty where its start does not tell."""
    words = words_of(text[:CHARACTERS_TO_TELL])
    english, portuguese = (sum(word in common for word in words) for common in COMMONEST.values())
    return "" if english == portuguese else "en" if english > portuguese else "pt"


def one_word(entry: str) -> str:
    if not (word := unicodedata.normalize("NFC", entry).strip().lower()) or len(word.split()) > 1:
        raise ValueError(f"'{entry}' is not one word.")
    return word
