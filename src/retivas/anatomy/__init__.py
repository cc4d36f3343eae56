"""What the parts of the retina are."""
