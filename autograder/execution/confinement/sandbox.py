"""Shut a worker in. All that workers share is prepared once, before they are forked."""

import ctypes
import os
import stat
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import py_landlock as landlock
from py_landlock import AccessFs, abi
from py_landlock.prctl import set_no_new_privs

from autograder.execution.confinement import paths
from autograder.execution.confinement.syscalls import build_filter
from autograder.execution.limits import Limits

READ = AccessFs.READ_FILE | AccessFs.READ_DIR | AccessFs.EXECUTE
WRITE = ~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.IOCTL_DEV)
FOR_FILES = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.EXECUTE | AccessFs.TRUNCATE
SINKS = (Path("/dev/null"), Path("/dev/zero"))
SHARED_MEMORY = Path("/dev/shm")
# A new file takes the mode of the one that it is copied from, here this script.
CHMOD = """#!/bin/sh
case $1 in *+*x* | [57]?? | 0[57]??) shift ;; *) exit ;; esac
for file; do
    [ -d "$file" ] || { cp "$0" "$file~" && cat "$file" > "$file~" && mv "$file~" "$file"; } || exit
done
"""

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_REC, MS_PRIVATE = 0x4000, 0x40000
CAPABILITY_VERSION, CAP_DAC_OVERRIDE = 0x20080522, 1 << 1

Rule = tuple[Path, AccessFs]


class Sandbox:
    """Two Landlock layers, and a path must pass both.

    The first cuts the secrets out of the readable folders, which may take hundreds of rules, and
    is built once. The second is short, and keeps a worker out of its neighbours' folders.
    """

    def __init__(
        self,
        hidden: list[Path],
        imported: set[str],
        folder: Path,
        read: list[Path],
        write: list[Path],
    ) -> None:
        self._version = landlock.get_abi_version()
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._filter = build_filter(self._version)
        secrets = paths.secrets(hidden)
        readable = paths.readable(secrets, imported)
        everyone = [(path, WRITE) for path in (*SINKS, *write)] + [(path, READ) for path in read]
        # Importing needs to list these folders, which shows the names below them but no content.
        listable = list(paths.listable(hidden, imported))
        everyone += [(entry, AccessFs.READ_DIR) for entry in listable]
        needed = [*readable.difference(secrets), folder, *read, *write]
        self._to_cover = [
            path
            for path in (*(s for s in secrets if paths.within(s, listable)), SHARED_MEMORY)
            if not any(other.is_relative_to(path) for other in needed)
        ]
        self._own = everyone + [(path, READ) for path in paths.without(readable, [folder])]
        self._shared = self._ruleset(
            [
                *everyone,
                *((path, READ) for path in paths.without(readable, secrets)),
                (folder, WRITE),
                (SHARED_MEMORY.parent, WRITE),
                (Path("/proc"), READ),
            ]
        )

    def enter(self, scratch: Path, limits: Limits) -> None:
        """Confine this process, and all that it starts, for good."""
        rules = [*self._own, (scratch, WRITE), (Path("/proc/self"), READ)]
        if SHARED_MEMORY in self._cover(limits.file_size):
            rules.append((SHARED_MEMORY, WRITE))
        own = self._ruleset(rules)
        set_no_new_privs()
        for ruleset in (self._shared, own):
            landlock.restrict_self(ruleset, None)
            os.close(ruleset)
        self._drop_capabilities()
        self._filter.load()

    def offer_chmod(self) -> None:
        """Put a `chmod` on the PATH that can make a script executable, by writing it anew."""
        with suppress(OSError):
            folder = Path(tempfile.mkdtemp())
            (folder / "chmod").touch(0o700)
            (folder / "chmod").write_text(CHMOD)
            os.environ["PATH"] = f"{folder}:{os.environ.get('PATH', os.defpath)}"

    def _ruleset(self, rules: Iterable[Rule]) -> landlock.RulesetFd:
        handled = abi.get_supported_fs(self._version)
        network, scope = (
            abi.get_supported_net(self._version),
            abi.get_supported_scope(self._version),
        )
        ruleset = landlock.create_ruleset(landlock.RulesetAttr(handled, network, scope))
        for path, access in rules:
            with suppress(FileNotFoundError, PermissionError):
                descriptor = os.open(path, os.O_PATH)
                mask = handled if stat.S_ISDIR(os.fstat(descriptor).st_mode) else FOR_FILES
                allowed = int(access) & int(mask) & int(handled)
                landlock.add_rule(ruleset, landlock.PathBeneathAttr(allowed, descriptor))
                os.close(descriptor)
        return ruleset

    def _cover(self, size: int) -> list[Path]:
        """Mount empty folders over listable secrets, and over /dev/shm for multiprocessing.

        Many containers refuse this. Nothing can be read or written there in that case either.
        """
        mount, number = self._libc.mount, ctypes.c_ulong
        if not self._own_mounts() or mount(None, b"/", None, number(MS_REC | MS_PRIVATE), None):
            return []
        options = b"size=%d" % size
        return [
            path
            for path in self._to_cover
            if mount(b"tmpfs", bytes(path), b"tmpfs", number(0), options) == 0
        ]

    def _own_mounts(self) -> bool:
        user, group = os.geteuid(), os.getegid()
        if user == 0:
            return self._libc.unshare(CLONE_NEWNS) == 0
        if self._libc.unshare(CLONE_NEWNS | CLONE_NEWUSER):
            return False
        with suppress(OSError):
            Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
            Path("/proc/self/setgroups").write_text("deny")
            Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
            return True
        return False

    def _drop_capabilities(self) -> None:
        """Root keeps only its way past file modes, since Python may belong to another user."""
        header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0)
        held = (ctypes.c_uint32 * 6)()
        self._libc.capget(header, held)
        kept = held[0] & CAP_DAC_OVERRIDE if os.geteuid() == 0 else 0
        if self._libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
            raise OSError(ctypes.get_errno(), "capabilities could not be dropped")
