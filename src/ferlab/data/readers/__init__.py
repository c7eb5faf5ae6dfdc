"""One module per data set, each with a `read` that returns a manifest. The other modules are their plumbing."""
