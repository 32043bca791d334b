# Changes to quick.yaml. Experiment 1's main runs are the report's; the rest fit two cores.
judge: true
sources: [lfw]
faces: {max_photos: 30000, n_test: 270, test_per_person: 3, level_eyes: false}

defaults: {batch_size: 128, test: 270, mirror: false, seeds: 3}

experiment1:
  settings: {train: 5150, n_components: 1500, n_nonzero_coefs: 163, tests_per_sweep: 2, alone: true}
  # Half of the report's faces and atoms.
  larger: {train: 10278, train_at_most: true, n_components: 2000}
  runs:
    C: {clearing_subset: 300}
    E: {clearing_subset: 300}
    G: {clearing_subset: 300}

# An eighth of the report's faces, atoms and non-zeros.
experiment2:
  settings:
    train: 4375
    n_components: 875
    atom_nonzeros: 61
    n_nonzero_coefs: 82
    batch_size: 128
    clearing_subset: 175
  runs:
    OMP_no_Gram: {max_time: 15}
  controls:
    SP_no_Gram: {max_time: 10}
    OMP_no_Gram_parallel: {max_time: 10}

# A quarter of the report's non-zeros, and from a quarter of its atoms to twice as many.
lighter:
  settings: {train: 256, batch_size: 128, atom_nonzeros: 123, n_nonzero_coefs: 164}
  atoms: [1750, 3500, 7000, 14000]

evaluation:
  percentages: [0.125, 0.25, 0.375, 0.5, 0.625, 0.75, 0.875, 1, 1.125, 1.25]
  atoms_shown: 225

beyond:
  learners:
    adaptive_start: {seeds: 1}
    adaptive_step: {seeds: 1}
    adaptive: {seeds: 1}
    adaptive_ORMP: {seeds: 1}
    adaptive_shortlist: {seeds: 1}
  settings: {train: 1920, n_components: 400, n_nonzero_coefs: 43, seeds: 2}
  vary:
    atom_nonzeros: [33, 327]
    n_components: [200, 800]
    max_similarity: [0.7, 0.9]

slides: {runs: 10}
