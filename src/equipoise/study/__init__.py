"""From a config to one row per fit: planning, data, tuning and replications."""
