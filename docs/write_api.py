"""Writes api.md from the package's docstrings: `python docs/write_api.py`."""

import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import mixlasso

PAGE = Path(__file__).with_name("api.md")
PREFACE = """# API reference

Every name here imports from `mixlasso`, except the results that its functions return.
`python docs/write_api.py` writes this page from the docstrings."""


def signature(name: str, member: Any) -> str:
    """The call without its annotations, which the docstrings say in words."""
    parameters = inspect.signature(member).parameters.values()
    plain = [p.replace(annotation=p.empty) for p in parameters if p.name not in ("self", "cls")]
    return f"{name}{inspect.Signature(plain)}"


def markdown(member: Any) -> Iterator[str]:
    """The paragraphs of a numpydoc docstring."""
    opening, *sections = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(member) or "", flags=re.M)
    yield opening.strip()
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        yield f"**{title}**"
        if title == "Examples":
            yield f"```pycon\n{body.strip()}\n```"
        elif title in ("Parameters", "Attributes", "Returns", "Raises"):
            entries = re.findall(r"^(\S.*?)(?: : (.*))?$((?:\n +.*)*)", body, flags=re.M)
            yield "\n".join(
                f"- `{name}`{kind and f' ({kind})'}{text and ': '}{' '.join(text.split())}"
                for name, kind, text in entries
            )
        else:
            yield body.strip()


def is_ours(member: Any) -> bool:
    return getattr(member, "__module__", "").startswith("mixlasso.")


def methods(cls: type) -> Iterator[str]:
    for name, member in inspect.getmembers(cls):
        function = getattr(member, "fget", None) or getattr(member, "func", member)
        if not name.startswith("_") and is_ours(function) and inspect.isroutine(function):
            call = signature(name, member) if member is function else name
            if text := " ".join(next(markdown(function)).split()):
                yield f"- `{call}`: {text}"


def describe(name: str, member: Any) -> Iterator[str]:
    yield f"## {name}"
    if not (inspect.isclass(member) and issubclass(member, Exception)):
        call = textwrap.fill(signature(name, member), 100, subsequent_indent="    ")
        yield f"```text\n{call}\n```"
    yield from markdown(member)
    if inspect.isclass(member) and (listed := "\n".join(methods(member))):
        yield from ("**Methods and properties**", listed)


def public_members() -> dict[str, Any]:
    members: dict[str, Any] = {}
    for name in sorted(dir(mixlasso), key=str.lower):
        member = getattr(mixlasso, name)
        if inspect.ismodule(member):
            functions = inspect.getmembers(member, inspect.isfunction)
            defined = [(own, f) for own, f in functions if f.__module__ == member.__name__]
            members |= {f"{name}.{own}": f for own, f in defined if not own.startswith("_")}
            continue
        members[name] = member
        result = inspect.get_annotations(member).get("return")
        if inspect.isclass(result) and is_ours(result):
            members[result.__name__] = result
    return members


def page() -> str:
    members = public_members()
    contents = " · ".join(f"[{name}](#{name.lower().replace('.', '')})" for name in members)
    blocks = [block for name, member in members.items() for block in describe(name, member)]
    return "\n\n".join(filter(None, [PREFACE, contents, *blocks])) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
