"""An output folder: who may write to it, each photo's record, corrections, and the tables made from them."""
