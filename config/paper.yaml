# Changes to quick.yaml: the report's own sizes.
judge: true
sources: [imdb, wiki]
faces: {n_test: 1930, test_per_person: 3, level_eyes: false}

defaults: {batch_size: 128, test: 270, mirror: false, seeds: 3}

experiment1:
  settings: {train: 5150, n_components: 1500, n_nonzero_coefs: 163, tests_per_sweep: 2, alone: true}
  larger: {train: 20556, n_components: 4000}
  runs:
    C: {clearing_subset: 300}
    E: {clearing_subset: 300}
    G: {clearing_subset: 300}

experiment2:
  settings:
    train: 35000
    test: 1930
    n_components: 7000
    atom_nonzeros: 491
    n_nonzero_coefs: 655
    batch_size: 128
    clearing_subset: 1400
  runs:
    # The report gave this run 96 hours.
    OMP_no_Gram: {max_time: 345600}
  controls:
    SP_no_Gram: {max_time: 1800}
    OMP_no_Gram_parallel: {max_time: 1800}

lighter:
  settings: {train: 256, batch_size: 128}
  atoms: [1750, 3500, 7000, 14000, 28000]

evaluation:
  percentages: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10]
  atoms_shown: 225

beyond:
  settings: {train: 5150, n_components: 1500, n_nonzero_coefs: 163}
  vary:
    atom_nonzeros: [33, 327]
    n_components: [750, 3000]
    max_similarity: [0.7, 0.9]

slides: {runs: 10}
