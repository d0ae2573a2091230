"""Models as files: the archive, values as data, and earlier formats."""
