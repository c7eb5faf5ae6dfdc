"""What is slow to read is read once: manifests, and faces as one memory map for all the jobs of a sweep."""

from ferlab.data.cache.manifests import open_manifest

__all__ = ["open_manifest"]
