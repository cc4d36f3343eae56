"""Reading and writing photos, masks and tables."""
