# The programs come from .venv, which scripts/test makes.
repos:
  - repo: local
    hooks:
      - id: leopold-graph
        name: leopold graph
        entry: .venv/bin/leopold-graph --hook --strict templates/PLAN.md examples/migration/PLAN.md
        language: system
        always_run: true
        pass_filenames: false
      - id: leopold-catalogs
        name: leopold catalogs
        entry: .venv/bin/leopold decisions check
        language: system
        files: ^templates/decisions/.*\.json$
        require_serial: true
      - id: ruff-check
        name: ruff check
        entry: .venv/bin/ruff check
        language: system
        types: [python]
      - id: ruff-format
        name: ruff format
        entry: .venv/bin/ruff format
        language: system
        types: [python]
