"""Sandbox a process irreversibly: Landlock or a new user id limits files, and seccomp syscalls."""

import errno
import os
import stat
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from kmeans_lab.resources import PACKAGE_DIRECTORY, get_resource_directory

SYSTEM_PATHS = """/usr/lib /usr/lib64 /usr/local/lib /lib /lib64 /usr/share/fonts
    /usr/share/zoneinfo /etc/fonts /etc/ld.so.cache /etc/localtime /dev/urandom /proc/cpuinfo
    /proc/meminfo /sys/devices/system/cpu"""
# Not on this list: sockets, new processes, signals to others, and changes to a file's owner,
# mode or times, which Landlock does not cover.
ALLOWED_SYSCALLS = """read write readv writev pread64 pwrite64 lseek close dup dup2 dup3 pipe pipe2
    sendfile stat fstat lstat newfstatat statx statfs fstatfs access faccessat faccessat2 readlink
    readlinkat getdents64 getcwd chdir mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    ftruncate fsync fdatasync umask mmap munmap mremap mprotect madvise brk mbind membarrier
    pkey_alloc pkey_mprotect pkey_free futex set_robust_list rseq sched_yield sched_getaffinity
    getcpu rt_sigaction rt_sigprocmask rt_sigreturn sigaltstack restart_syscall alarm setitimer poll
    ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait eventfd2 sendto recvfrom
    getsockname nanosleep clock_nanosleep clock_gettime clock_getres gettimeofday times getrusage
    getrandom uname sysinfo getpid getppid gettid getuid geteuid getgid getegid exit exit_group"""
MAX_FILE_BYTES = 100_000_000
MIN_USER_ID, USER_ID_COUNT = 20_000, 40_000


@dataclass(frozen=True)
class SandboxPolicy:
    """How a kernel is kept from reading `denied_paths`."""

    denied_paths: list[Path]
    has_landlock: bool
    """Without it, files are protected by running as a user who owns nothing."""


def select_sandbox_policy(denied_paths: Sequence[Path]) -> SandboxPolicy:
    """Return a policy that denies access to `denied_paths`, or raise OSError with the reason."""
    if sys.platform != "linux":
        raise OSError("it needs Linux")
    denied_paths = [*denied_paths, PACKAGE_DIRECTORY / "instructor"]
    try:
        load_libraries()
    except (OSError, RuntimeError) as error:
        raise OSError(f"it needs libseccomp ({error})") from None
    if _has_landlock():
        return SandboxPolicy(denied_paths, has_landlock=True)
    if os.geteuid() != 0:
        raise OSError("it needs a kernel with Landlock, or root in a container")
    if exposed := [str(path) for path in denied_paths if is_path_accessible_to_others(path)]:
        raise OSError(f"there is no Landlock, and users other than root can reach {exposed[0]}")
    for libraries in (Path(sys.base_prefix, "lib"), Path(sys.prefix, "lib")):
        if not is_path_accessible_to_others(libraries):
            raise OSError(f"there is no Landlock, and only root can read Python's {libraries}")
    return SandboxPolicy(denied_paths, has_landlock=False)


def load_libraries() -> None:
    """Import the Linux-only libraries, before the fork server forks."""
    import landlock  # noqa: F401
    import pyseccomp  # noqa: F401


def _has_landlock() -> bool:
    import landlock

    try:
        return bool(landlock.landlock_abi_version())
    except OSError, ValueError, landlock.LandlockError:  # It cannot read a release like 6.1.85+.
        return False


def is_path_accessible_to_others(path: Path) -> bool:
    ancestors = path, *path.parents[:-1]
    return path.exists() and all(ancestor.stat().st_mode & stat.S_IRWXO for ancestor in ancestors)


def enter_sandbox(directory: Path, policy: SandboxPolicy) -> None:
    """Allow this process only to write in `directory` and to read Python's libraries."""
    import resource

    limits = {"FSIZE": MAX_FILE_BYTES, "NOFILE": 128, "CORE": 0}
    for name, limit in limits.items():
        resource.setrlimit(getattr(resource, f"RLIMIT_{name}"), (limit, limit))
    if policy.has_landlock:
        _restrict_file_access(directory, policy.denied_paths)
    else:
        _drop_privileges(directory, policy.denied_paths)
    _restrict_syscalls()


def _drop_privileges(directory: Path, denied_paths: Sequence[Path]) -> None:
    user = (
        MIN_USER_ID + os.getpid() % USER_ID_COUNT
    )  # One for each kernel, so none can read another's.
    for path in (directory, *directory.rglob("*")):
        os.chown(path, user, user)
    os.setgroups([])
    os.setgid(user)
    os.setuid(user)
    os.umask(0o077)
    if any(os.access(path, os.R_OK) or os.access(path, os.X_OK) for path in denied_paths):
        raise OSError("A denied path is still accessible.")


def _restrict_file_access(directory: Path, denied_paths: Sequence[Path]) -> None:
    from landlock import FSAccess, Ruleset

    # In a checkout, the package's neighbours are solutions and tests.
    checkout = (
        [PACKAGE_DIRECTORY.parent] if (PACKAGE_DIRECTORY.parent / "assignments").is_dir() else []
    )
    libraries = [*sys.path, f"{sys.base_prefix}/lib", f"{sys.prefix}/lib"]
    readable_paths = [
        *libraries,
        *SYSTEM_PATHS.split(),
        str(PACKAGE_DIRECTORY),
        str(get_resource_directory("media")),
        "/proc/self",
    ]
    rules = Ruleset()
    for root in {Path(name).resolve() for name in readable_paths if os.path.exists(name)}:
        for path in _iterate_allowed_paths(root, [*denied_paths, *checkout]):
            listing = FSAccess.READ_DIR if path.is_dir() else 0
            rules.allow(path, rules=FSAccess.READ_FILE | listing)
        # To import a package, Python lists the directory that holds it.
        if (
            root == PACKAGE_DIRECTORY
            or str(root) in sys.path
            and root.is_dir()
            and root not in checkout
        ):
            rules.allow(root, rules=FSAccess.READ_DIR)
    rules.allow(os.devnull, rules=FSAccess.all_file())
    rules.allow(directory)
    rules.apply()


def _iterate_allowed_paths(root: Path, denied_paths: Sequence[Path]) -> Iterator[Path]:
    """Cover `root` except for `denied_paths`. Landlock can only allow, never deny."""
    if not any(denied.is_relative_to(root) for denied in denied_paths):
        yield root
    elif root not in denied_paths:
        for child in root.iterdir():
            if not child.is_symlink():
                yield from _iterate_allowed_paths(child, denied_paths)


def _restrict_syscalls() -> None:
    import fcntl
    import socket
    import termios

    from pyseccomp import ALLOW, EQ, ERRNO, MASKED_EQ, Arg, SyscallFilter

    clone_thread = 0x10000
    fcntl_commands = ("F_DUPFD", "F_DUPFD_CLOEXEC", "F_GETFD", "F_SETFD", "F_GETFL", "F_SETFL")
    # Old Landlock lets a file that is opened for reading be truncated.
    modes = [(os.O_TRUNC, 0), (os.O_ACCMODE, os.O_WRONLY), (os.O_ACCMODE, os.O_RDWR)]
    conditional_syscalls = {
        "open": [Arg(1, MASKED_EQ, *mode) for mode in modes],
        "openat": [Arg(2, MASKED_EQ, *mode) for mode in modes],
        "clone": [Arg(0, MASKED_EQ, clone_thread, clone_thread)],
        "kill": [Arg(0, EQ, os.getpid())],
        "tgkill": [Arg(0, EQ, os.getpid())],
        "prlimit64": [Arg(2, EQ, 0)],
        "socketpair": [Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM)],
        "fcntl": [Arg(1, EQ, getattr(fcntl, name)) for name in fcntl_commands],
        "ioctl": [Arg(1, EQ, termios.FIONBIO), Arg(1, EQ, termios.FIOCLEX)],
    }
    syscall_filter = SyscallFilter(ERRNO(errno.EPERM))
    for name in ALLOWED_SYSCALLS.split():
        syscall_filter.add_rule(ALLOW, name)
    for name, conditions in conditional_syscalls.items():
        for condition in conditions:
            syscall_filter.add_rule(ALLOW, name, condition)
    syscall_filter.add_rule(ERRNO(errno.ENOSYS), "clone3")  # Threads then fall back on `clone`.
    syscall_filter.load()
