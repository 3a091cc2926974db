- id: specrev
  name: specrev
  description: Check the specs that a commit touches. The first run builds specrev, which needs Rust.
  entry: specrev check --force-exclude
  # pre-commit's `rust` cannot install from a workspace; `python` builds the wheel.
  language: python
  types_or: [markdown, gherkin]
  require_serial: true

- id: specrev-system
  name: specrev
  description: Check the specs that a commit touches, with the specrev that is on PATH.
  entry: specrev check --force-exclude
  language: system
  types_or: [markdown, gherkin]
  require_serial: true
