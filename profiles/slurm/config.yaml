# snakemake --workflow-profile profiles/slurm; docs/cluster.md has more.
# Each rule derives its own memory and time from the run's sizes and threads.
executor: slurm
jobs: 64
# The threads of one cropping job or timed run, not a total.
cores: 32
local-cores: 2
latency-wait: 60
rerun-incomplete: true
# Without "code", which goes by the dates of scripts. Each rule has their hashes in its params.
rerun-triggers: [input, mtime, params, software-env]
show-failed-logs: true
keep-going: true
# Cropping and training resume, so a job that ran out of time loses little.
retries: 2
