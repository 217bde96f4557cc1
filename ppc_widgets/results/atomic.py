"""Write a file so that it appears whole or not at all."""

import os
import shutil
import stat
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np


def save_arrays(path: str | os.PathLike[str], arrays: dict[str, Any]) -> None:
    """Write an `.npz` at exactly `path`."""
    given = Path(path).expanduser().absolute()
    try:
        _write_whole(given.resolve(), arrays)
    except OSError as error:
        # The original error names the draft, which the user has never heard of.
        if error.errno is None:
            raise type(error)(f"Cannot save to {str(given)!r}: {error}") from None
        raise OSError(error.errno, error.strerror, str(given)) from None


def _write_whole(target: Path, arrays: dict[str, Any]) -> None:
    """Write a draft beside `target` and then rename it, so that a failure leaves the earlier file as it was."""
    if not target.parent.is_dir():
        raise FileNotFoundError("its folder does not exist.")
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    replaces = target.is_file()
    first_mode = 0o600 if replaces else 0o666  # The umask narrows it, as for any new file.
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, first_mode)) as file:
            if replaces:
                _copy_permissions(target, draft)
            np.savez(file, **arrays)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        with suppress(OSError):
            draft.unlink()


def _copy_permissions(source: Path, draft: Path) -> None:
    """Give the draft the group, mode and access lists of `source`, as far as the file system allows."""
    earlier = source.stat()
    with suppress(OSError):
        if draft.stat().st_gid != earlier.st_gid:
            os.chown(draft, -1, earlier.st_gid)
    with suppress(OSError):
        if draft.stat().st_gid == earlier.st_gid:
            shutil.copystat(source, draft)
        else:  # What one group was allowed must not pass to another.
            draft.chmod(stat.S_IMODE(earlier.st_mode) & ~stat.S_IRWXG)
