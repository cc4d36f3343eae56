"""What is particular to training the vessel model."""
