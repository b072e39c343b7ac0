site_name: Tilewave
docs_dir: build/pages
site_dir: build/site
use_directory_urls: false
theme:
  name: readthedocs
  highlightjs: false
validation:
  anchors: warn
  omitted_files: warn
nav:
  - README.md
  - Tutorials:
      - docs/tutorials/nuclei.md
      - docs/tutorials/light-sheet.md
      - docs/tutorials/ndvi.md
      - docs/tutorials/sparse-solve.md
      - docs/tutorials/pytorch.md
      - docs/tutorials/cluster.md
      - docs/from-other-tools.md
  - Interfaces:
      - docs/command.md
      - docs/python.md
      - docs/cpp.md
      - docs/lazy.md
      - docs/dask.md
  - Operations:
      - docs/steps.md
      - docs/calc.md
      - docs/geometry.md
      - docs/filters.md
      - docs/objects.md
      - docs/volumes.md
      - docs/terrain.md
      - docs/sorting.md
      - docs/reference.md
  - Data:
      - docs/formats.md
      - docs/stores.md
      - docs/tables.md
      - docs/missing.md
  - The project:
      - docs/numerics.md
      - docs/performance.md
      - docs/architecture.md
      - CHANGELOG.md
      - CONTRIBUTING.md
      - DEVELOPERS.md
