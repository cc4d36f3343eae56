"""From a green channel to one picture of bright vessels on a dark ground, for the label-free methods."""
