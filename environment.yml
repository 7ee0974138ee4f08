name: equipoise
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pip
  # Snakemake is not on conda-forge, and pip brings the versions behind the committed tables.
  - pip:
      - --constraint constraints.txt
      - --editable .
