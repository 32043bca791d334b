# The default scale, and the base that the other two change. README.md describes each key.
scale: quick
name: null
device: cpu
tables: null
# This scale is too small to judge the report's claims, so it has one seed and no controls.
judge: false
publish: {parts: [], margins_from: null, folder: published, max_mb: 15}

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
  seeds: 1

# A twenty-fifth of the report's faces, atoms and non-zeros per face.
experiment1:
  settings: {train: 192, n_components: 60, n_nonzero_coefs: 7, alone: false}
  low_k: {atom_nonzeros: 98}
  high_k: {atom_nonzeros: 327}
  larger: {train: 320, n_components: 80, atom_nonzeros: 327}
  larger_runs: [C, G]
  runs:
    A:
      update: trainlets.study.original:OriginalStep
      clearing: trainlets.study.original:OriginalClearing
    B: {}
    C: {clearing_subset: 12}
    D: {thresholding: global, min_atom_share: 0.1}
    E: {thresholding: global, min_atom_share: 0.1, clearing_subset: 12}
    F: {thresholding: global, min_atom_share: 0.8}
    G: {thresholding: global, min_atom_share: 0.8, clearing_subset: 12}

# A tenth of the report's atoms and non-zeros per face.
experiment2:
  settings:
    train: 128
    n_components: 700
    atom_nonzeros: 98
    n_nonzero_coefs: 66
    batch_size: 32
    clearing_subset: 70
    test_pursuit: sp
  runs:
    # The report's race.
    SP: {pursuit: sp, use_gram: false, n_sweeps: 8}
    OMP: {use_gram: true, serial: true, n_sweeps: 2, clearings_per_sweep: 2}
    OMP_no_Gram: {use_gram: false, serial: true, n_sweeps: 1, max_time: 1}
    # Its control: these two differ only in the pursuit.
    SP_Gram: {pursuit: sp, use_gram: true, n_sweeps: 8}
    OMP_parallel: {use_gram: true, n_sweeps: 8}
    # Beyond the report.
    shortlist: {pursuit: shortlist, use_gram: true, n_sweeps: 8}
  controls:
    SP_no_Gram: {pursuit: sp, use_gram: false, n_sweeps: 1, max_time: 1}
    OMP_no_Gram_parallel: {use_gram: false, n_sweeps: 1, max_time: 1}

# These settings change Experiment 2's.
lighter:
  settings: {train: 32, batch_size: 16, steps: 2, clearing: keep}
  atoms: [700, 1400, 2800]
  runs:
    SP: {pursuit: sp, use_gram: false}
    SP_Gram: {pursuit: sp, use_gram: true}
    OMP_no_Gram_parallel: {use_gram: false}
    OMP_parallel: {use_gram: true}

# So do these.
experiment3:
  settings: {train: 960728, train_at_most: true}
  runs:
    SP: {pursuit: sp, use_gram: false, n_sweeps: 2}
    OMP: {use_gram: true, serial: true, n_sweeps: 0.4, clearings_per_sweep: 2}
  controls:
    OMP_equal_time: {use_gram: true, serial: true, n_sweeps: 1000, clearings_per_sweep: 2, time_of: SP}
    SP_Gram: {pursuit: sp, use_gram: true, n_sweeps: 2}
    OMP_parallel: {use_gram: true, n_sweeps: 2}
  # Each row runs on Experiment 2's faces, and for as many steps on all. Neither clears, since
  # clearing goes by sweeps, and would come at other steps.
  equal_steps:
    SP: {pursuit: sp, n_sweeps: 8, clearing: keep, alone: false}
    OMP: {n_sweeps: 8, clearing: keep, alone: false}

evaluation:
  percentages: [0.2, 0.4, 0.6, 0.8, 1, 1.2]
  atoms_shown: 49
  pca_faces: 10000

beyond:
  # These rows change Experiment 1's run B at the lower k, and are compared with it.
  learners:
    adaptive_start: {update: "trainlets.study.crossed_starts:PublishedFromWavelets"}
    adaptive_step: {update: "trainlets.study.crossed_starts:AdaptiveFromRandom", clearing: auto}
    adaptive: {update: adaptive, clearing: auto}
    adaptive_ORMP: {update: adaptive, clearing: auto, pursuit: ormp}
    adaptive_shortlist: {update: adaptive, clearing: auto, pursuit: shortlist}
  settings: {train: 192, n_components: 48, atom_nonzeros: 98, n_nonzero_coefs: 8, alone: false}
  vary:
    clearing: [keep, random, post]
    atom_nonzeros: [33]
    n_components: [24]
    max_similarity: [0.8]

own: {}

slides:
  runs: 3
  photos: null
  patches: 2048
  patch_size: 8
  nonzeros: 8
  iterations: 50
  atoms: [128, 256, 512]
