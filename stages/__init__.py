"""The lessons. Each file adds one idea to the files before it."""
