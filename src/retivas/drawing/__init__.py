"""Pictures and pages that show one eye."""
