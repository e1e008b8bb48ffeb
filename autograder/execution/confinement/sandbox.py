"""Shut a worker in. All that workers share is prepared once, before they are forked."""

import ctypes
import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import py_landlock as landlock
from py_landlock import AccessFs, abi
from py_landlock.prctl import set_no_new_privs

from autograder.execution.confinement import paths
from autograder.execution.confinement.syscalls import build_filter
from autograder.execution.jobs import Limits

READ = AccessFs.READ_FILE | AccessFs.READ_DIR | AccessFs.EXECUTE
WRITE = ~(AccessFs.MAKE_CHAR | AccessFs.MAKE_BLOCK | AccessFs.IOCTL_DEV)
FOR_FILES = AccessFs.READ_FILE | AccessFs.WRITE_FILE | AccessFs.EXECUTE | AccessFs.TRUNCATE
SINKS = (Path("/dev/null"), Path("/dev/zero"))
SHARED_MEMORY = Path("/dev/shm")

CLONE_NEWNS, CLONE_NEWUSER = 0x20000, 0x10000000
MS_REC, MS_PRIVATE = 0x4000, 0x40000
CAPABILITY_VERSION, CAP_DAC_OVERRIDE = 0x20080522, 1 << 1

Rule = tuple[Path, AccessFs]


class Sandbox:
    """Two Landlock layers, and a path must pass both.

    The first cuts the secrets out of the readable folders, which may take hundreds of rules, and
    is built once. The second is short, and keeps a worker out of its neighbours' folders.
    """

    def __init__(self, hidden: Sequence[Path], imported: set[str], folder: Path) -> None:
        self._version = landlock.get_abi_version()
        self._libc = ctypes.CDLL(None, use_errno=True)
        self._filter = build_filter(self._version)
        secrets = paths.secrets(hidden)
        readable = paths.readable(secrets, imported)
        everyone = [(sink, WRITE) for sink in SINKS]
        # Importing needs to list these folders, which shows the names below them, and no content.
        everyone += [(entry, AccessFs.READ_DIR) for entry in paths.listable(hidden, imported)]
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
        if self._mount_own_shared_memory(limits.file_size):
            rules.append((SHARED_MEMORY, WRITE))
        own = self._ruleset(rules)
        set_no_new_privs()
        for ruleset in (self._shared, own):
            landlock.restrict_self(ruleset, None)
            os.close(ruleset)
        self._drop_capabilities()
        self._filter.load()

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

    def _mount_own_shared_memory(self, size: int) -> bool:
        """multiprocessing keeps its locks in /dev/shm. Many containers refuse us one of our own."""
        user, group = os.geteuid(), os.getegid()
        if self._libc.unshare(CLONE_NEWNS | (CLONE_NEWUSER if user else 0)):
            return False
        if user:
            try:
                Path("/proc/self/uid_map").write_text(f"{user} {user} 1")
                Path("/proc/self/setgroups").write_text("deny")
                Path("/proc/self/gid_map").write_text(f"{group} {group} 1")
            except OSError:
                return False
        mount, flags = self._libc.mount, ctypes.c_ulong
        return not (
            mount(None, b"/", None, flags(MS_REC | MS_PRIVATE), None)
            or mount(b"tmpfs", bytes(SHARED_MEMORY), b"tmpfs", flags(0), b"size=%d" % size)
        )

    def _drop_capabilities(self) -> None:
        """Root keeps only its way past file modes, since Python may belong to another user."""
        header = (ctypes.c_uint32 * 2)(CAPABILITY_VERSION, 0)
        held = (ctypes.c_uint32 * 6)()
        self._libc.capget(header, held)
        kept = held[0] & CAP_DAC_OVERRIDE if os.geteuid() == 0 else 0
        if self._libc.capset(header, (ctypes.c_uint32 * 6)(kept, kept)):
            raise OSError(ctypes.get_errno(), "capabilities could not be dropped")
