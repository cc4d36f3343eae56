"""An output folder: masks as PNG, reviews as JSON, an SQLite index of the rest, and CSV files that are only written."""
