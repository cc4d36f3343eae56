"""Run many photos into one output folder."""
