site_name: parsimon
theme:
  name: readthedocs
  highlightjs: false
nav:
  - index.md
  - Learn: [tutorial.md, selection.md, switching.md, gallery.md]
  - Methods: [families.md, stepwise.md, best-subset.md, penalized.md, components.md, assessment.md]
  - Data: [files.md, formulas.md, large-data.md]
  - Results: [plots.md, saved-models.md]
  - Reference: [reference.md, command-line.md, performance.md]
  - Develop: [architecture.md, contributing.md]
