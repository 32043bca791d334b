# The smallest study in which every figure is drawn, with a row and a group of a user's own.
name: miniature
judge: true
photos: photos
faces: {n_test: 4, test_per_person: 2, max_photos: 40}
defaults: {batch_size: 8, n_sweeps: 2, test: 4}
experiment1:
  settings: {train: 24, n_components: 12, n_nonzero_coefs: 3}
  low_k: {atom_nonzeros: 20}
  high_k: {atom_nonzeros: 40}
  larger: {train: 32, n_components: 16, atom_nonzeros: 40}
  runs:
    A: {seeds: 2}
    B: {seeds: 2}
    C: {clearing_subset: 4}
    D: null
    E: null
    F: null
    G: {clearing_subset: 4}
experiment2:
  settings:
    {train: 24, n_components: 16, atom_nonzeros: 20, n_nonzero_coefs: 4, batch_size: 8, clearing_subset: 4}
  runs: {SP: {projected: 2}, SP_Gram: {same_run_as: SP}}
lighter: {atoms: [16, 32], runs: {SP_Gram: null, OMP_no_Gram_parallel: null}}
evaluation: {percentages: [0.012, 0.024, 0.048], atoms_shown: 4}
beyond:
  learners: {adaptive_ORMP: null, adaptive_shortlist: null}
  settings: {train: 24, n_components: 12, atom_nonzeros: 20, n_nonzero_coefs: 3}
  vary: {clearing: [keep], atom_nonzeros: [], n_components: [], max_similarity: []}
own:
  mine:
    runs:
      slow: {update: {name: published, momentum: 0.5}}
slides: {runs: 1, patches: 128, patch_size: 4, nonzeros: 2, iterations: 3, atoms: [24]}
