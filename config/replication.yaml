# Experiments 1 and 2 at the report's own sizes, for the findings in published/. Its README.md gives
# the commands, on which go the paths of the photos: LFW, and the adults of UTKFace.
name: replication
scale: paper
publish: {parts: [experiment1, experiment2], margins_from: medium}

experiment1:
  settings: {seeds: 5}
  # The photos have too few faces without their mirrored copies.
  larger: {mirror: true, seeds: 3}

experiment2:
  settings: {mirror: true, train_at_most: true, seeds: 1}
  runs:
    # Either would take twice the time or more in its own setting, and learn the same.
    SP: {projected: 8}
    OMP: {projected: 8}
    SP_Gram: {same_run_as: SP}
    # Only the pace of the runs with a budget is read, so they are tested on few faces.
    OMP_no_Gram: {max_time: 300, test: 32}
    shortlist: null
  controls:
    SP_no_Gram: {max_time: 150, test: 32}
    OMP_no_Gram_parallel: {max_time: 150, test: 32}

lighter:
  settings: {seeds: 3}
  atoms: [1750, 3500, 7000]

# These need a million faces, or are no part of the report: replication_medium.yaml has them.
experiment3:
  runs: {SP: null, OMP: null}
  controls: {OMP_equal_time: null, SP_Gram: null, OMP_parallel: null}
  equal_steps: {SP: null, OMP: null}
beyond:
  learners:
    adaptive_start: null
    adaptive_step: null
    adaptive: null
    adaptive_ORMP: null
    adaptive_shortlist: null
  vary: {clearing: [], atom_nonzeros: [], n_components: [], max_similarity: []}
