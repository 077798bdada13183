"""Decoding TensorBoard event files, with checksums and without TensorFlow."""
