"""The local page: a thin HTTP layer on the library, and the ES modules in `page/` that call it."""
