"""Typed prompts as `instructions`. The text is classified here, and never put in a row."""

import re

from ...guards.work_kinds import REJECTION, kind_of_work, typed
from .rows import Instruction, Rows

REGENERATE = re.compile(
    r"\b(?:try again|do it again|do it differently|redo|nope|wrong|incorrect|not what i wanted"
    r"|not right)\b"
)
ACKNOWLEDGEMENT = re.compile(
    "yes|no|ok|okay|continue|go|proceed|sure|yes please|do it|go ahead|keep going"
)
CONTINUATION = re.compile(
    "yes|ok|okay|continue|go|go on|proceed|sure|next|do it|go ahead|keep going"
)
DIRECTIVE = re.compile("fix it|fix all|fix them|do it|go|merge it|ship it")
FILE_NAME = re.compile(r"\w\.[a-z]\w{0,4}\b|\w/\w")


def add_prompt(rows: Rows, prompt_id: str, at: int, scope: int, text: str) -> None:
    text = text.strip()
    if not rows.activity or not (said := typed(text)):
        return
    whole = said.rstrip(".! ")
    instruction = Instruction(
        prompt_id,
        at,
        scope,
        chars=len(text),
        words=len(text.split()),
        text_hash=rows.keyed_hash(text.lower().encode()),
        kind=kind_of_work(said),
        rejection=REJECTION.search(said) is not None,
        regenerate=REGENERATE.search(said) is not None,
        acknowledgement=ACKNOWLEDGEMENT.fullmatch(whole) is not None,
        continuation=CONTINUATION.fullmatch(whole) is not None,
        directive=DIRECTIVE.fullmatch(whole) is not None,
        question="?" in said,
        names_file=FILE_NAME.search(said) is not None,
    )
    rows.instructions.setdefault(prompt_id, instruction)
    if rows.on_prompt:
        rows.on_prompt(instruction, text)
