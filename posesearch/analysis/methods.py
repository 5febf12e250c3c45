"""What a paper's methods section needs to know of a count."""

from typing import Any

from posesearch.db.catalog import Catalog
from posesearch.query.results import Hits
from posesearch.query.search import effective_options, settings_of
from posesearch.query.spec import Query, SearchOptions


def methods_of(catalog: Catalog, query: Query, options: SearchOptions) -> dict[str, Any]:
    """Return the version, the query, the threshold, the number of verdicts, the estimator and the options."""
    from importlib.metadata import version

    settings = settings_of(catalog, query, effective_options(query, options))
    search = Hits((), query.people, settings | {"min_score": None}, query.name)  # it is the threshold here
    numbers = {name: settings[name] for name in ("threshold", "verdicts")}
    return {"posesearch": version("posesearch"), "query": search.title} | search.shown_settings() | numbers
