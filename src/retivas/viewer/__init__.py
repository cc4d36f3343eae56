"""The local page for reviewing and correcting an output folder."""
