# The smallest study in which every figure and claim has its runs.
name: miniature
photos: photos
faces: {n_test: 4, test_per_person: 2}
defaults: {batch_size: 8, n_sweeps: 2, test: 4, seeds: 1}
experiment1:
  settings: {train: 24, n_components: 12, n_nonzero_coefs: 3}
  low_k: {atom_nonzeros: 20, seeds: 2}
  high_k: {atom_nonzeros: 40, seeds: 1}
  larger: {train: 32, n_components: 16, atom_nonzeros: 40, seeds: 1}
  runs:
    C: {clearing_subset: 4}
    E: {clearing_subset: 4}
    G: {clearing_subset: 4}
experiment2:
  settings: {train: 24, n_components: 16, atom_nonzeros: 20, n_nonzero_coefs: 4, clearing_subset: 4}
evaluation: {percentages: [0.012, 0.024, 0.048], atoms_shown: 4}
beyond:
  settings: {train: 24, n_components: 12, atom_nonzeros: 20, n_nonzero_coefs: 3, seeds: 1}
  vary: {clearing: [keep], atom_nonzeros: [], n_components: [], max_similarity: []}
slides: {runs: 1, patches: 128, patch_size: 4, nonzeros: 2, iterations: 3, atoms: [24]}
