"""Three privacy audits, and the planted faults that show that they can fail."""
