"""From pixels to vectors and notes: the encoders, the gate, the clusters, their rings, and the senses."""
