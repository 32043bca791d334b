cores: all
rerun-incomplete: true
show-failed-logs: true
# With device=cuda, one job at a time uses the GPU.
resources:
  gpu: 1
