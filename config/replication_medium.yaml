# The medium scale's share of published/: what replication.yaml leaves out, the seeds that lend it
# their margins, and the check of its projected clocks. The path of LFW goes on the command line.
name: medium
scale: medium
publish: {parts: [experiment3, beyond, slides]}

# SP and OMP once more, learned the quick way, to set their projected clocks beside the real ones.
experiment2:
  runs:
    SP_projected: {pursuit: sp, use_gram: false, n_sweeps: 8, projected: 8}
    OMP_projected: {use_gram: true, serial: true, n_sweeps: 2, clearings_per_sweep: 2, projected: 8}
