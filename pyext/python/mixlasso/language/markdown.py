"""The line between Markdown and plain text: whatever is not `Markdown` gets escaped."""

import re
import string
from collections.abc import Iterable

WORD_JOINER = "\u2060"
_ESCAPES = str.maketrans({mark: "\\" + mark for mark in string.punctuation})
_TYPST_LEAD = re.compile(r"(?:[-+=/]+|\d+\.)(?: |$)")


class Markdown(str):
    """Text that is already Markdown. Joining it with `+` or an f-string gives plain text again.

    Examples
    --------
    >>> print(escape(Markdown("*kept*")), escape("*shown*"))
    *kept* \\*shown\\*
    """

    def _repr_markdown_(self) -> str:
        # IPython's own Markdown class would open a text that names a file or an address.
        return str(self)


def escape(text: str) -> Markdown:
    """Markdown that shows `text` as it is, on one line, in HTML, Typst and Word."""
    if isinstance(text, Markdown):
        return text
    line = re.sub(r"[\x00-\x20\x7f\x85\u2028\u2029]+", " ", text)
    # Backslashes do not outlive Pandoc's reader, so an invisible joiner breaks up what later
    # stages would act on: Quarto's shortcodes, and the lead of a Typst list or heading.
    line = re.sub(r"\{(?=[{#])", "{" + WORD_JOINER, line)
    if _TYPST_LEAD.match(line.lstrip()):
        line = WORD_JOINER + line.lstrip()
    return Markdown(line.translate(_ESCAPES))


def plain(text: str) -> str:
    """What `escape` was given; emphasis marks go, and a formula stays as its TeX."""
    if not isinstance(text, Markdown):
        return text
    return re.sub(r"\\([^\w\s]|_)|[*$`\u2060]", lambda match: match[1] or "", text)


def join(parts: Iterable[str], separator: str = " ") -> Markdown:
    """The non-empty parts, each escaped unless it is Markdown, with `separator` between them."""
    return Markdown(separator.join(escape(part) for part in parts if part))
