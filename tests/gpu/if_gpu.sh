#!/bin/sh
# Runs its arguments where there is a GPU. Status 77 has CTest report a skip.
if ! nvidia-smi -L >/dev/null 2>&1; then
  echo "skipped: no GPU"
  exit 77
fi
exec "$@"
