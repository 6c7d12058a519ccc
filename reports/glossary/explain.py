"""What a figure means."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from ...settings.errors import UsageError
from ...settings.glossary import all_terms, matching, suggestions
from ...settings.terms.base import Term
from .options import ExplainOptions

if TYPE_CHECKING:
    from ..coach.decision import Decision


@dataclass(frozen=True, slots=True)
class Glossary:
    terms: list[Term]


@dataclass(frozen=True, slots=True, kw_only=True)
class Explanation(Term):
    see_also: dict[str, str]  # other terms that go by the same word, and the line of each


def build(options: ExplainOptions) -> "Glossary | Explanation | Decision":
    if decision_id := options.decision_id():
        from ..coach.decision import recorded

        return recorded(decision_id)
    if not (said := (options.term or "").strip()):
        return Glossary(list(all_terms()))
    if not (found := matching(said)):
        near = "".join(f"\n  {term.name}: {term.short}" for term in suggestions(said))
        hint = f" Did you mean:{near}\n" if near else " "
        raise UsageError(f"No term is called {said!r}.{hint}`tokenops explain` lists them all.")
    return Explanation(**asdict(found[0]), see_also={term.name: term.short for term in found[1:]})
