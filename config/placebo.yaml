# The medium scale with OMP in SP's place and B in A's: see docs/claims.md.
name: placebo
scale: medium

experiment1:
  runs:
    A: {update: published, clearing: worst}

# With the Gram matrix, which changes only the time, since OMP without it would take hours.
experiment2:
  runs:
    SP: &omp {pursuit: omp, use_gram: true}
    SP_Gram: *omp
  controls:
    SP_no_Gram: {pursuit: omp}

experiment3:
  runs: {SP: *omp}
  controls: {SP_Gram: *omp}
  equal_steps: {SP: *omp}

lighter:
  runs:
    SP: {pursuit: omp}
    SP_Gram: {pursuit: omp}
