"""Linear filters on HOG and the deformable part-based model, shared by every classical detector."""
