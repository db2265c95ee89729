# A plan may be unstaged or ignored, so the plan hooks always run and find it themselves.
- id: leopold-graph
  name: leopold graph
  description: Refuse a plan that cannot run, and warn about one that will not run as meant.
  entry: leopold-graph --hook
  language: python
  always_run: true
  pass_filenames: false
  verbose: true # shows the warnings of a plan that passes
  stages: [pre-commit, pre-merge-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: leopold-renumber
  name: leopold renumber
  description: Renumber the references to items that have moved since the last commit.
  entry: leopold-graph --hook --fix
  language: python
  always_run: true
  pass_filenames: false
  verbose: true
  stages: [pre-commit, manual]
  minimum_pre_commit_version: "3.2.0"

- id: leopold-catalogs
  name: leopold catalogs
  description: Check the decision catalogs.
  entry: leopold decisions check
  language: python
  files: (^|/)\.leopold/decisions/[^/]+\.json$
  require_serial: true
