"""Image operations that the methods share."""
