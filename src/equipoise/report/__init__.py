"""From rows of fits to tables, verdicts, figures and the report."""
