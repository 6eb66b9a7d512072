"""Names are kept as typed. This decides which are acceptable, which are the same, and what id each gets."""

import itertools
import re
import unicodedata
from collections.abc import Container

from edged.errors import EdgedError

MAX_NAME_LENGTH = 200  # Home Assistant's states hold 255 characters
MAX_STEM_LENGTH = 40

_APOSTROPHES = str.maketrans("\u2018\u2019\u02bc", "'''")  # phones curl them as they are typed
_UNPRINTABLE = ("Cc", "Cs", "Zl", "Zp")


def clean_name(name: str) -> str:
    """Trim a name, or refuse it."""
    name = name.strip()
    if len(name) > MAX_NAME_LENGTH:
        raise EdgedError(f"A name can be at most {MAX_NAME_LENGTH} characters long. Choose a shorter one.")
    if any(unicodedata.category(character) in _UNPRINTABLE for character in name):
        raise EdgedError("A name must be one line of UTF-8 text with no control characters. Type it again.")
    if not name_key(name):
        raise EdgedError("The name is empty. Give one.")
    return name


def name_key(name: str) -> str:
    """Reduce a name so that its cases, Unicode forms and spacings are equal. Accents still count."""
    visible = "".join(character for character in name if unicodedata.category(character) != "Cf")
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", visible).casefold()).casefold()
    return " ".join(unicodedata.normalize("NFKC", folded).translate(_APOSTROPHES).split())


def new_stem(name: str, taken: Container[str]) -> str:
    """Spell a name in a-z, 0-9 and _, numbered if that spelling is taken."""
    from anyascii import anyascii

    words = re.findall(r"[a-z0-9]+", anyascii(name_key(name)).lower())
    stem = "_".join(words)[:MAX_STEM_LENGTH].rstrip("_") or "person"
    numbered = (f"{stem}_{number}" for number in itertools.count(2))
    return next(each for each in itertools.chain([stem], numbered) if each not in taken)
