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
    search = Hits((), query.people, {"verdicts": 0} | settings | {"min_score": None}, query.name)
    threshold = query.threshold if options.min_score is None else options.min_score
    methods = {"posesearch": version("posesearch"), "query": search.title, "threshold": threshold}
    return methods | search.shown_settings() | {"verdicts": search.settings["verdicts"]}
