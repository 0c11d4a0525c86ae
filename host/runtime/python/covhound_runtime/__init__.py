"""What covhound runs in the user's interpreter. docs/design.md says how the parts fit."""
