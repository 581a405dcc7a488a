"""Downloading from the Hugging Face hub."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from wearbuddy_models.errors import ModelError


def download(repository: str, patterns: Sequence[str], instead: str, revision: str | None = None) -> Path:
    """Returns the folder that holds the files. `instead` says what a user without the hub can do."""
    from huggingface_hub import snapshot_download

    with _explained(repository, instead):
        return Path(snapshot_download(repository, revision=revision, allow_patterns=list(patterns)))


def list_files(repository: str, instead: str) -> list[str]:
    from huggingface_hub import list_repo_files

    with _explained(repository, instead):
        return list_repo_files(repository)


def downloaded_before(repository: str) -> Path | None:
    """The folder that holds what was downloaded from a repository, found without asking the hub."""
    from huggingface_hub import snapshot_download

    try:
        return Path(snapshot_download(repository, allow_patterns=[], local_files_only=True))
    except (OSError, ValueError):  # never downloaded, or no repository's name
        return None


@contextmanager
def _explained(repository: str, instead: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub's errors, its HTTP client's and the disk's share no base class
        reason = (str(error).strip() or type(error).__name__).splitlines()[0]
        raise ModelError(
            f"{repository} is not a folder, and could not be downloaded ({reason}). "
            f"Check the name and the network, or {instead}."
        ) from error
