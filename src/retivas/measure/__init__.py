"""From masks to numbers. Points are complex numbers here, x + iy, which keeps the geometry short."""
