"""Reads a task's `sets`, from a document that follows the schema."""

from typing import Any

from longreach.core.task import Keys, SetField, SetFiller, SetSpec
from longreach.formats.document import Document

PICK = "{{ random.shuffle(lines) }}"  # the default of `items.pick`


def word_lists(field: dict[str, Any]) -> list[str]:
    words = field.get("words", [])
    return [words] if isinstance(words, str) else list(words)


def set_sources(spec: dict[str, Any]) -> dict[Keys, str]:
    """The sources that the sets' fields read, by the keys that name them. Faults are passed by."""
    found: dict[Keys, Any] = {("filler",): spec.get("filler")}
    for wanted in (["sets"], None, ["keys", "values"], None, ["source"]):
        found = {
            (*keys, key): value
            for keys, holder in found.items()
            if isinstance(holder, dict)
            for key, value in holder.items()
            if wanted is None or key in wanted
        }
    return {keys: name for keys, name in found.items() if isinstance(name, str)}


def read_sets(document: Document) -> SetFiller:
    kinds = [_kind(document, name) for name in document.at(("filler", "sets"))]
    return SetFiller(kinds, document.at(("items", "set")), document.template(("items", "pick")))


def _kind(document: Document, name: str) -> SetSpec:
    at = ("filler", "sets", name)
    kind = document.at(at)
    keys, values = (
        [
            SetField(
                field,
                document.template((*at, part, field)),
                **(given | {"words": word_lists(given)}),
            )
            for field, given in kind.get(part, {}).items()
        ]
        for part in ("keys", "values")
    )
    wordings = [document.template((*at, "wordings", n)) for n in range(len(kind["wordings"]))]
    return SetSpec(name, document.template(at), keys, values, wordings)
