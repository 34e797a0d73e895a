#!/usr/bin/env bash
# Gradescope runs this as root for each submission, and kills it after 600 seconds.
set -euo pipefail
root=${AUTOGRADER_DIRECTORY:-/autograder}
prefix=${KMEANS_LAB_PREFIX:-/opt/kmeans-lab}

# The grader replaces this file atomically, so a crash or a kill leaves "Not graded" as the result.
mkdir -p "$root/results"
cp "$root/source/not_graded.json" "$root/results/results.json"

# Only root may read the bundle or write the results.
chmod 700 "$root"

# This timeout is a backstop: the grader has a shorter time budget of its own.
timeout --signal=KILL 570 \
  "$prefix/venv/bin/python" -I -m kmeans_lab.instructor.gradescope.results "$root" ||
  echo "The grader exited with status $?. Status 137 is a kill, for memory or for time."
