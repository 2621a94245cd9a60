site_name: Cubist
strict: true
use_directory_urls: false # so that the site opens from its folder, with no server
hooks: [docs/hooks.py]
exclude_docs: |
  *.py
  __pycache__/

nav:
  - Home: index.md
  - Getting started: [tutorial.md, rules.md, glossary.md]
  - Environments: [envs.md, encoding.md, planes.md, states.md, decks.md, solitaire.md]
  - Agents: [agents.md, bots.md, language-models.md, training.md, hyperparameters.md, trainers.md, export.md]
  - Tools: [evaluation.md, league.md, benchmark.md, cluster.md, play.md, analysis.md, feedback.md, study.md, strategy.md]
  - API reference:
      [api/game.md, api/envs.md, api/agents.md, api/arena.md, api/learning.md, api/study.md]
  - Development: [performance.md, architecture.md, testing.md]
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
            docstring_options: { warn_missing_types: false }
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
