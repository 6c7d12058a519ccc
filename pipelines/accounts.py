"""Whose usage a file holds."""

from functools import cache

from ..settings.sign_ins import account_at
from .discovery import File


def accounts_of(files: list[File]) -> list[str]:
    account = cache(account_at)
    return [account(file.harness, file.root) for file in files]
