name: trainlets
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  - pip
  # MediaPipe links to these.
  - libegl
  - libgl
  - libgles
  - libglib
  - pip:
      - --constraint constraints.txt
      - --editable .[workflow]
