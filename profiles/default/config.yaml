cores: all
rerun-incomplete: true
# Without "code", which goes by the dates of scripts. Each rule has their hashes in its params.
rerun-triggers: [input, mtime, params, software-env]
# The default solves an integer program before each job, which takes longer than many of them.
scheduler: greedy
show-failed-logs: true
# With device=cuda, one job at a time uses the GPU.
resources:
  gpu: 1
