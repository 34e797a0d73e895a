def get_sandbox_error():
    from kmeans_lab.instructor.kernel.sandbox import select_sandbox_policy

    try:
        select_sandbox_policy([])
    except OSError as reason:
        return str(reason)
    return None
