"""Run untrusted code in sandboxed processes.

The grader's side is `pool`, `client`, `process` and `launcher`. The sandboxed side is `server`,
`handlers`, `shell` and `patches`. It must not load the grader's side, so these imports are lazy.
"""

lazy from kmeans_lab.instructor.kernel.client import CellResult, ExecutionError, KernelClient
lazy from kmeans_lab.instructor.kernel.pool import KernelPool
lazy from kmeans_lab.instructor.kernel.process import KernelDiedError, StopReason
lazy from kmeans_lab.instructor.kernel.sandbox import select_sandbox_policy

__all__ = [
    "CellResult",
    "ExecutionError",
    "KernelClient",
    "KernelDiedError",
    "KernelPool",
    "StopReason",
    "select_sandbox_policy",
]
