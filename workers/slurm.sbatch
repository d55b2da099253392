#!/bin/bash
# Submit the run first, then: SDGQ_REDIS_URL=... MODEL=/path/model.gguf sbatch workers/slurm.sbatch
#SBATCH --job-name=sdgq-worker
#SBATCH --array=1-4
#SBATCH --cpus-per-task=8
#SBATCH --mem=12G
#SBATCH --time=04:00:00
# Five minutes before the limit, the worker is told to drain.
#SBATCH --signal=B:TERM@300
set -euo pipefail

: "${SDGQ_REDIS_URL:?Set SDGQ_REDIS_URL}"
exec sdgq worker --model "${MODEL:?Set MODEL}" --burst
