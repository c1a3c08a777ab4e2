#!/bin/sh
# Fails a CI job, with status 3, if its profile is over 5% worse than the stored baselines.
#
#     ci-gate.sh LOGDIR BASELINE...
#
# Make a baseline on a commit that you trust. Three or more show the noise between runs.
#
#     any2msgpack LOGDIR | profile-diff --summary >baseline.mp
set -eu

logdir=$1
shift
stream=$(mktemp)
trap 'rm -f "$stream"' EXIT

any2msgpack -- "$logdir" | profile-diff --fail-on 5% -- "$@" >"$stream" || [ $? -eq 3 ]

# Keep this page as the job's artifact.
report-html --title "Against the baseline" -o diff.html "$stream" || [ $? -eq 3 ]
report-text --top 10 "$stream"
