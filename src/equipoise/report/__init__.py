"""From the replications' rows to summaries, verdicts, tables, figures and one page."""
