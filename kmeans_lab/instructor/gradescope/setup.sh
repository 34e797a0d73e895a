#!/usr/bin/env bash
# Gradescope runs this once, as root, to build the image in which submissions are graded.
set -euo pipefail
source_directory=${AUTOGRADER_DIRECTORY:-/autograder}/source
prefix=${KMEANS_LAB_PREFIX:-/opt/kmeans-lab}

# Student code runs as an unprivileged user, who must be able to read the interpreter and its
# libraries. By default uv installs interpreters under /root, which that user cannot enter.
umask 022
export UV_PYTHON_INSTALL_DIR=$prefix/python
# A cache would hold a second copy of the solutions.
export UV_NO_CACHE=1

export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
apt-get install -y -qq --no-install-recommends \
  ca-certificates fonts-liberation libseccomp2 python3-venv

# The image's own Python only installs uv, which downloads the version that grading needs.
python3 -m venv "$prefix/uv"
"$prefix/uv/bin/pip" install --quiet --no-cache-dir 'uv>=0.14'
uv=$prefix/uv/bin/uv
python=$prefix/venv/bin/python
"$uv" venv --python 3.15 "$prefix/venv"
# Each submission gets a new container, so bytecode that is not compiled now is never cached.
"$uv" pip install --quiet --python "$python" --compile-bytecode \
  --constraints "$source_directory/constraints.txt" "$source_directory"/kmeans_lab-*.whl

chmod 700 "$prefix"/venv/lib/*/site-packages/kmeans_lab/instructor

# A broken installation must fail the build, not every submission.
"$python" -I -c 'import kmeans_lab.instructor.gradescope.results'
