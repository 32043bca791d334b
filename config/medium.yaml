# Changes to quick.yaml. Experiment 1's main runs are the report's; the rest fit two cores.
sources: [wiki]
faces: {max_photos: 30000, n_test: 270, test_per_person: 3, level_eyes: false}

defaults: {batch_size: 128, test: 270, mirror: false, seeds: 2}

experiment1:
  settings: {train: 5150, n_components: 1500, n_nonzero_coefs: 163}
  # Half of the report's faces and atoms.
  larger: {train: 10278, train_at_most: true, n_components: 2000, seeds: 1}
  runs:
    C: {clearing_subset: 300}
    E: {clearing_subset: 300}
    G: {clearing_subset: 300}

# A quarter of the report's atoms and non-zeros. An eighth of its faces leaves Experiment 3 more.
experiment2:
  settings:
    train: 4375
    n_components: 1750
    atom_nonzeros: 123
    n_nonzero_coefs: 164
    clearing_subset: 350
  runs:
    OMP_no_Gram: {max_time: 8}
    SP_no_Gram: {max_time: 8}

evaluation:
  percentages: [0.25, 0.5, 0.75, 1, 1.25, 1.5, 1.75, 2, 2.25, 2.5]
  atoms_shown: 225

beyond:
  settings: {train: 1920, n_components: 400, n_nonzero_coefs: 43}
  vary:
    n_components: [200, 800]

slides: {runs: 10}
