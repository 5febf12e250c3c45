"""The library on disk: SQLite holds the truth, and FAISS files are caches of it."""
