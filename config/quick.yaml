# The default scale, and the base that the other two change. README.md describes each key.
scale: quick
name: null
device: cpu
tables: null

sources: [orl]
photos: null
megaface: null
cfd: null
split: person
faces:
  detector: mediapipe
  models: []
  min_size: 64
  min_confidence: 0.5
  level_eyes: true
  max_photos: null
  mirrors: {}
  n_test: 24
  test_per_person: 4
  seed: 0

# Every run starts from the published algorithm, whatever the library's defaults are.
defaults:
  pursuit: omp
  test_pursuit: omp
  update: published
  thresholding: atomwise
  clearing: worst
  clearings_per_sweep: 1
  min_uses: 1
  max_similarity: 0.98
  sp_cg_iter: 30
  sp_max_iter: 100
  wavelet: sym4
  data_range: 255
  batch_size: 16
  n_sweeps: 5
  tests_per_sweep: 1
  test: 24
  mirror: true
  seed: 0
  seeds: 3

# A sixteenth of the report's faces, atoms and non-zeros per face.
experiment1:
  settings: {train: 320, n_components: 95, n_nonzero_coefs: 10}
  low_k: {atom_nonzeros: 98}
  high_k: {atom_nonzeros: 327, seeds: 2}
  larger: {train: 640, n_components: 250, atom_nonzeros: 327, seeds: 2}
  larger_runs: [C, G]
  runs:
    A:
      update: trainlets.study.original:OriginalStep
      clearing: trainlets.study.original:OriginalClearing
    B: {}
    C: {clearing_subset: 19}
    D: {thresholding: global, min_atom_share: 0.1}
    E: {thresholding: global, min_atom_share: 0.1, clearing_subset: 19}
    F: {thresholding: global, min_atom_share: 0.8}
    G: {thresholding: global, min_atom_share: 0.8, clearing_subset: 19}

# A fiftieth of the report's atoms and non-zeros per face.
experiment2:
  settings:
    train: 256
    n_components: 140
    atom_nonzeros: 98
    n_nonzero_coefs: 13
    clearing_subset: 28
    test_pursuit: sp
    seeds: 2
  runs:
    SP: {pursuit: sp, n_sweeps: 8}
    OMP: {serial: true, n_sweeps: 2, clearings_per_sweep: 2}
    OMP_parallel: {n_sweeps: 8, clearings_per_sweep: 2}
    OMP_no_Gram: {serial: true, use_gram: false, n_sweeps: 1, max_time: 1, seeds: 1}
    SP_no_Gram: {pursuit: sp, use_gram: false, n_sweeps: 1, max_time: 1, seeds: 1}

# These settings change Experiment 2's.
experiment3:
  settings: {train: 960728, train_at_most: true}
  runs:
    SP: {pursuit: sp, n_sweeps: 2}
    OMP: {serial: true, n_sweeps: 0.4, clearings_per_sweep: 2}
    OMP_equal_time: {serial: true, n_sweeps: 1000, clearings_per_sweep: 2, time_of: SP}

evaluation:
  percentages: [0.02, 0.04, 0.06, 0.08, 0.1, 0.12, 0.14, 0.16, 0.18, 0.2]
  atoms_shown: 49
  pca_faces: 10000

beyond:
  # These rows change Experiment 1's run B at the lower k, and are compared with it.
  learners:
    adaptive: {update: adaptive, clearing: auto, seeds: 1}
    adaptive_ORMP: {update: adaptive, clearing: auto, pursuit: ormp, seeds: 1}
  settings: {train: 320, n_components: 64, atom_nonzeros: 98, n_nonzero_coefs: 8, seeds: 2}
  vary:
    clearing: [keep, random, post]
    atom_nonzeros: [33, 327]
    n_components: [32, 128]
    max_similarity: [0.7, 0.9]

slides:
  runs: 2
  photos: null
  patches: 2048
  patch_size: 8
  nonzeros: 8
  iterations: 50
  atoms: [128, 256, 512]
