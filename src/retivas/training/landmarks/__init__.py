"""What is particular to training the landmark model."""
