# Changes to quick.yaml. Experiment 1's main runs are the report's; the rest fit two cores.
sources: [wiki]
faces: {max_photos: 30000, n_test: 270, test_per_person: 3}

defaults: {batch_size: 128, test: 270, mirror: false, seeds: 1}

experiment1:
  settings: {train: 5150, n_components: 1500, n_nonzero_coefs: 163}
  high_k: {seeds: 1}
  larger: {train: 8000, n_components: 2000, n_sweeps: 2, seeds: 1}
  runs:
    # The repeats of B give the seeds' spread for all of the experiment.
    B: {seeds: 2}
    C: {clearing_subset: 300}
    E: {clearing_subset: 300}
    G: {clearing_subset: 300}

# A seventh of the report's atoms and non-zeros.
experiment2:
  settings:
    train: 2500
    n_components: 1000
    atom_nonzeros: 70
    n_nonzero_coefs: 94
    clearing_subset: 200
    seeds: 1
  runs:
    OMP: {seeds: 2}
    OMP_no_Gram: {max_time: 8}
    SP_no_Gram: {max_time: 8}

experiment3:
  runs:
    OMP: {seeds: 2}

evaluation:
  percentages: [0.143, 0.286, 0.429, 0.571, 0.714, 0.857, 1.0, 1.143, 1.286, 1.429]
  atoms_shown: 225

beyond:
  settings: {train: 1920, n_components: 400, n_nonzero_coefs: 43, seeds: 1}
  vary:
    n_components: [200, 800]

slides: {runs: 10}
