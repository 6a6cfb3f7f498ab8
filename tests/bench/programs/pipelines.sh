#!/bin/bash
# Thirty pipelines of short processes: what counts is the cost of starting each.
set -euo pipefail

for round in {1..30}; do
    seq "$round" 200 | sort -r | wc -l
done
