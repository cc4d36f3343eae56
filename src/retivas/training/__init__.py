"""Training the vessel network. Only this package imports torch."""
