"""The approximate nearest neighbour (ANN) index: FAISS files over the key poses, kept as a cache."""
