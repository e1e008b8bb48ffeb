#!/usr/bin/env bash
# Gradescope runs this once, to build its image.
set -euo pipefail
cd "$(dirname "$0")"
[ -d project ] || cd source

if [ ! -f requirements.txt ] && PYTHONPATH=project python3 -c \
    'import nbgrader, course.checks, autograder.commands.gradescope' 2>/dev/null; then
    exit 0  # an image of your own, with everything installed
fi

# The stock image's Python is older than 3.11, so uv fetches one.
python3 -m pip --version || { apt-get update && apt-get install -y python3-pip; }
python3 -m pip install --target tools uv
tools/bin/uv venv --python '>=3.11' venv
tools/bin/uv pip install --python venv --compile-bytecode ./project
if [ -f requirements.txt ]; then
    tools/bin/uv pip install --python venv --compile-bytecode -r requirements.txt
fi
