# The tools' versions are in pyproject.toml, so that a commit meets the same checks as the tests.
repos:
  - repo: local
    hooks:
      - id: lint
        name: ruff and mypy
        entry: bash ./dev lint
        language: system
        files: \.(py|toml)$
        pass_filenames: false
