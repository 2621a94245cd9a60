site_name: Cubist
strict: true
use_directory_urls: false # so that the site opens from its folder, with no server
hooks: [docs/hooks.py]
exclude_docs: |
  *.py
  __pycache__/

nav:
  - Home: index.md
  - Guides:
      - guides/first-steps.md
      - guides/training.md
      - guides/export.md
      - guides/trainers.md
      - guides/search.md
      - guides/language-models.md
      - guides/bots.md
      - guides/evaluation.md
      - guides/analysis.md
      - guides/league.md
      - guides/play.md
      - guides/strategy.md
      - guides/decks.md
  - Reference:
      - reference/rules.md
      - reference/agents.md
      - reference/envs.md
      - reference/encoding.md
      - reference/sb3.md
      - reference/solitaire.md
      - reference/commands.md
      - reference/hyperparameters.md
      - reference/protocol.md
      - reference/leagues.md
      - reference/statistics.md
      - reference/benchmark.md
      - reference/cluster.md
      - reference/formats.md
      - reference/glossary.md
  - API:
      - reference/api/game.md
      - reference/api/envs.md
      - reference/api/agents.md
      - reference/api/arena.md
      - reference/api/learning.md
      - reference/api/study.md
      - reference/api/text.md
  - The project: [results.md, contributing.md, changelog.md]
not_in_nav: files/

# In strict mode, each warning fails the build.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: readthedocs
  highlightjs: false # it would be fetched from the network
  navigation_depth: 3
extra_css: [site.css]

markdown_extensions:
  - pymdownx.highlight: { noclasses: true }
  - pymdownx.superfences

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: google
            docstring_section_style: list
            docstring_options:
              { warn_missing_types: false, returns_multiple_items: false, returns_named_value: false }
            extensions: [docs/reference.py]
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_signature_annotations: true
            line_length: 88
            show_bases: false
            show_root_heading: true
            show_source: false
