"""Adding files to a library and removing them: what `posesearch index` and `posesearch remove` do."""

from collections.abc import Callable, Iterable
from pathlib import Path

from posesearch import estimators
from posesearch.db.ann.index import AnnIndex
from posesearch.db.catalog import KEYPOINTS, Catalog
from posesearch.indexer.coordinator import Coordinator, IndexingError, Report, sole_indexer
from posesearch.indexer.workers import start_workers
from posesearch.media import is_picture
from posesearch.pose.descriptors import DEFAULT, DESCRIPTORS, load_descriptor
from posesearch.refs import AnyPath, Paths, resolve_path, resolve_paths


def index_files(
    catalog: Catalog,
    paths: Paths,
    exhaustive: bool,
    descriptors: Iterable[str],
    jobs: int | None,
    scheduler: str | None,
    progress: Callable[[Report], None],
) -> Report:
    """Add videos, pictures and folders, as `Library.index` describes."""
    from posesearch.estimators.models import provide

    named, names = resolve_paths(paths), DESCRIPTORS.spellings(descriptors)
    with sole_indexer(catalog.store):
        if named:
            imported = catalog.estimator == KEYPOINTS
            catalog.require_estimator(
                catalog.requested_estimator or (estimators.DEFAULT if imported else None)
            )
        coordinator = Coordinator(catalog.store, catalog.estimator, exhaustive, progress)
        if due := coordinator.plan(named):
            # So little is done before workers could start.
            brief = len(due) < 8 and coordinator.report.bytes_due < 200_000
            with start_workers(
                1 if brief and jobs is None else jobs, scheduler, not all(map(is_picture, due))
            ) as workers:
                if not scheduler:
                    provide(catalog.estimator)
                catalog.store.insert("settings", name="estimator", value=catalog.estimator)
                coordinator.run(workers)
        catalog.files.drop_placeless()
        _build_ann_indexes(catalog, names)
    for path in named:
        if path not in coordinator.readable and not path.is_dir():
            raise IndexingError(
                str(coordinator.failed.get(path) or coordinator.report.failures[0]), coordinator.report
            )
    return coordinator.report


def index_keypoints(catalog: Catalog, path: AnyPath, descriptors: Iterable[str]) -> Report:
    """Add the pictures of a COCO keypoints file with its poses."""
    from posesearch.indexer.keypoints import import_keypoints

    with sole_indexer(catalog.store):
        catalog.require_estimator(KEYPOINTS)
        with catalog.store.writing():
            catalog.store.insert("settings", name="estimator", value=KEYPOINTS)
            report = import_keypoints(catalog.store, resolve_path(Path(path)))
        _build_ann_indexes(catalog, DESCRIPTORS.spellings(descriptors))
    return report


def remove_files(catalog: Catalog, paths: Paths) -> list[Path]:
    """Forget files, or all files under folders, and return their paths."""
    with sole_indexer(catalog.store), catalog.store.writing():
        places = list(dict.fromkeys(place for place, _ in catalog.locations(paths)))
        catalog.files.forget(places)
        catalog.files.drop_placeless()
    _build_ann_indexes(catalog, [DEFAULT])
    return places


def descriptor_index(catalog: Catalog, descriptor: str) -> AnnIndex:
    """Return a descriptor's ANN index, after computing the HOG features that it may need."""
    if load_descriptor(descriptor).needs_pixels:
        from posesearch.indexer.appearances import store_appearances

        store_appearances(catalog.store)
    return catalog.ann_index(descriptor)


def _build_ann_indexes(catalog: Catalog, descriptors: list[str]) -> None:
    for name in descriptors:
        descriptor_index(catalog, name).refresh()
