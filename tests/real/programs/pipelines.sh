#!/bin/bash
# Pipelines, subshells, process substitution, background jobs and traps.
set -euo pipefail
trap 'echo finished' EXIT

declare -A lengths
for word in $(seq 1 200 | sed 's/1/one/g; s/2/two/g'); do
    lengths[${#word}]+=x
done
for length in $(printf '%s\n' "${!lengths[@]}" | sort -n); do
    echo "$length: $(echo "${lengths[$length]}" | wc -c)"
done

seq 1 20000 | sort -r | awk '{ print $1 % 97 }' | sort -n | uniq -c | gzip | gunzip | sha256sum
comm -3 <(seq 1 5) <(seq 2 6) | wc -l
(sleep 0.01 && exit 3) &
wait $! || echo "the job ended with $?"
echo TRIPWIRE | tr '[:upper:]' '[:lower:]' | cat | wc -c
