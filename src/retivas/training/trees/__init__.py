"""What is particular to training the tree model."""
