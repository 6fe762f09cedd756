site_name: Schwimmen
site_description: The card game Schwimmen (Thirty-One) for reinforcement learning
strict: true
exclude_docs: |
  *.py
  __pycache__/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  font: false # the site loads nothing from elsewhere
  features: [content.code.copy, navigation.sections]
  palette: { primary: teal }

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_signature_annotations: true
            separate_signature: true
            merge_init_into_class: true
            members_order: source
            filters: ["!^_"]

nav:
  - Start: index.md
  - The game: [rules.md, environment.md, positions.md, playing.md, records.md]
  - Learning: [training.md, own-algorithm.md, libraries.md, jax.md]
  - Comparing: [benchmark.md, self-play.md, results.md]
  - Scoring: [evaluation.md, your-own-player.md, text-players.md, players.md, analysis.md]
  - Solving: [exploitability.md, exact.md, ranges.md]
  - Reference: [api.md, performance.md, architecture.md]
