"""A seccomp filter for what Landlock does not cover."""

import errno
import os
import socket
from contextlib import suppress

from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, NE, Arg, SyscallFilter

REFUSE, PRETEND, UNKNOWN = ERRNO(errno.EPERM), ERRNO(0), ERRNO(errno.ENOSYS)

# The network in all its forms, and other ways to reach a neighbour or to outlive the worker.
REFUSED = (
    "socket", "connect", "bind", "io_uring_setup", "ptrace", "process_vm_readv",
    "process_vm_writev", "pidfd_getfd", "keyctl", "add_key", "request_key", "shmget", "shmat",
    "shmctl", "msgget", "msgsnd", "msgrcv", "msgctl", "semget", "semop", "semtimedop", "semctl",
    "mq_open", "mq_unlink", "unshare", "setns", "bpf", "perf_event_open", "userfaultfd", "syslog",
    "inotify_add_watch", "fanotify_init", "ioprio_set", "setpriority",
)  # fmt: skip
# A filter cannot see paths, and `shutil.copy` must work. So these report success and do nothing.
# The first two keep every descendant in the process group, which one signal then ends.
PRETENDED = (
    "setsid", "setpgid", "chmod", "fchmod", "fchmodat", "fchmodat2", "chown", "fchown", "lchown",
    "fchownat", "utime", "utimes", "futimesat", "setxattr", "lsetxattr", "fsetxattr", "setxattrat",
    "removexattr", "lremovexattr", "fremovexattr", "removexattrat",
)  # fmt: skip
# Allowed with 0, the caller, as their first argument.
ONLY_ON_ITSELF = (
    "prlimit64", "sched_setaffinity", "sched_setscheduler", "sched_setparam", "sched_setattr",
)  # fmt: skip
# libseccomp may be older than these calls, whose numbers are the same on every architecture.
NUMBERS = {"fchmodat2": 452, "setxattrat": 463, "removexattrat": 466}
SOCKET_KIND = 0xF
TRUNCATE_SINCE, SIGNALS_SINCE = 3, 6  # Landlock versions


def build_filter(landlock_version: int) -> SyscallFilter:
    rules = SyscallFilter(ALLOW)
    for name in REFUSED:
        rules.add_rule(REFUSE, name)
    for name in PRETENDED:
        with suppress(OSError):  # not on this architecture
            rules.add_rule(PRETEND, NUMBERS.get(name, name))
    for name in ONLY_ON_ITSELF:
        rules.add_rule(REFUSE, name, Arg(0, NE, 0))
    # asyncio and multiprocessing need stream pairs. A datagram socket could send to any address.
    for kind in (socket.SOCK_DGRAM, socket.SOCK_RAW):
        rules.add_rule(REFUSE, "socketpair", Arg(1, MASKED_EQ, SOCKET_KIND, kind))
    # `Path.touch` creates a file only after it has failed to set its time to the present.
    rules.add_rule(REFUSE, "utimensat", Arg(1, NE, 0), Arg(2, EQ, 0))
    rules.add_rule(PRETEND, "utimensat", Arg(1, NE, 0), Arg(2, NE, 0))
    rules.add_rule(PRETEND, "utimensat", Arg(1, EQ, 0))

    if landlock_version < TRUNCATE_SINCE:
        rules.add_rule(REFUSE, "truncate")
        rules.add_rule(UNKNOWN, "openat2")
        for name, flags in (("open", 1), ("openat", 2)):
            rules.add_rule(
                REFUSE, name, Arg(flags, MASKED_EQ, os.O_ACCMODE | os.O_TRUNC, os.O_TRUNC)
            )
    if landlock_version < SIGNALS_SINCE:
        rules.add_rule(REFUSE, "kill", Arg(0, NE, 0))
        for name in (
            "tkill",
            "tgkill",
            "rt_sigqueueinfo",
            "rt_tgsigqueueinfo",
            "pidfd_send_signal",
        ):
            rules.add_rule(REFUSE, name)
    return rules
