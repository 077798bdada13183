"""The manifest, the incremental build and the camera-ready check."""
