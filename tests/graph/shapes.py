"""A small plan of each shape."""

SECTION = """\
# Import prices

Prices come as CSV, in cents.

## Chunk 1: Reading

Nothing here may touch the network.

### Task 1: Parse a row

@scenario an empty cell → an error that names the row

- [x] Write the failing test

```python
assert parse("tea,250") == ("tea", 250)
```

- [ ] Make it pass

### Task 2: Read a file

- [ ] Write the failing test
- [ ] Make it pass
      @allow `npm publish --dry-run` is fine
- [ ]* Fuzz it

## Success criteria

- [ ] Last year's file loads
"""

ID = """\
# Tasks: Prices

- [P] means parallel

## Phase 1: Setup

- [x] T001 Create the package
- [ ] T002 [P] Add the linter
- [ ] T003 [P] Add the test runner
  - [ ] Pin its version

## Phase 2: Import

**Independent test**: a file of two rows loads.

- [ ] T004 [P] Parse a row
- [ ] T005 Read a file

## Before release

- [ ] Try it by hand
"""

NUMBERED = """\
# Prices

- [ ] 1. Reading
  - Nothing here may touch the network
  - [ ] 1.1 Parse a row
    - [ ] 1.1.1 Handle quotes
  - [ ]* 1.2 Fuzz the parser
- [ ] 2. Writing
- [ ] 2.1 (P) Write CSV
- [ ] 2.2 (P) Write JSON
- [ ] 3. Checkpoint
"""

PHASED = """\
# Prices

## Phase 1: Reading

- [ ] Parse a row
  - [x] Handle quotes
- [ ] Read a file

## Phase 2: Writing

- [ ] Write CSV
- [ ] Write JSON

## Optional extras

- [ ] Write XML
"""

SHAPES = {"section": SECTION, "id": ID, "numbered": NUMBERED, "phased": PHASED}
