- repo: local
  hooks:
    - id: harness
      name: harness
      entry: harness check --staged
      language: system
      always_run: true
      pass_filenames: false
      stages: [pre-commit]
