"""Adding files to a library and removing them: what `posesearch index` and `posesearch remove` do."""

import logging
from collections.abc import Callable, Iterable
from pathlib import Path

from posesearch import estimators
from posesearch.db.ann.index import AnnIndex
from posesearch.db.catalog import KEYPOINTS, Catalog
from posesearch.db.lock import indexing_lock
from posesearch.errors import Error
from posesearch.indexer.coordinator import Coordinator
from posesearch.indexer.report import IndexingError, Report
from posesearch.indexer.workers import check_jobs, start_workers
from posesearch.media import is_picture
from posesearch.pose.descriptors import DEFAULT, DESCRIPTORS, load_descriptor
from posesearch.refs import AnyPath, Paths, resolve_path, resolve_paths

FEW_FILES, FEW_BYTES = 7, 200_000  # so little is indexed sooner than worker processes would start
MAX_LISTED = 5  # offline files that a run names

log = logging.getLogger(__name__)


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
    check_jobs(jobs)
    with indexing_lock(catalog.store, lambda: progress(Report(waiting=True))):
        if named:
            imported = catalog.estimator == KEYPOINTS
            catalog.require_estimator(
                catalog.requested_estimator or (estimators.DEFAULT if imported else None)
            )
        coordinator = Coordinator(catalog.store, catalog.estimator, exhaustive, progress)
        if (due := coordinator.plan(named)) or catalog.estimator_has_moved:
            catalog.record_estimator(catalog.estimator)
        if due:
            if jobs is None and len(due) <= FEW_FILES and coordinator.report.bytes_due < FEW_BYTES:
                jobs = 1
            with start_workers(jobs, scheduler, videos=not all(map(is_picture, due))) as workers:
                if not scheduler:
                    provide(catalog.estimator, lambda: progress(coordinator.report))
                coordinator.run(workers)
        catalog.files.drop_edited()
        _report_offline(catalog, named, coordinator.report)
        _build_ann_indexes(catalog, names)
    for path in named:
        if path not in coordinator.readable and not path.is_dir():
            raise IndexingError(
                str(coordinator.failed.get(path) or coordinator.report.failures[0]), coordinator.report
            )
    return coordinator.report


def index_keypoints(
    catalog: Catalog,
    keypoints: AnyPath,
    paths: Paths,
    descriptors: Iterable[str],
    progress: Callable[[Report], None],
) -> Report:
    """Add another program's poses: those of the one video in `paths`, or else of pictures."""
    from posesearch.indexer.keypoints import import_pictures, import_video

    source, videos, names = (
        resolve_path(Path(keypoints)),
        resolve_paths(paths),
        DESCRIPTORS.spellings(descriptors),
    )
    if len(videos) > 1:
        raise Error(f"{source} can be imported for one video at a time; index each with its own keypoints")
    if catalog.requested_estimator:
        raise Error(f"{source} takes the place of an estimator; name none with it")
    with indexing_lock(catalog.store):
        catalog.require_estimator(KEYPOINTS)
        report = (
            import_video(catalog, source, videos[0], progress) if videos else import_pictures(catalog, source)
        )
        _build_ann_indexes(catalog, names)
    return report


def _report_offline(catalog: Catalog, paths: list[Path], report: Report) -> None:
    """Say which files at or under the paths are gone or changed, and that their poses are kept."""
    files = catalog.files.offline_under(paths)
    report.offline = [file.path for file in files]
    for file in files[:MAX_LISTED]:
        log.warning("Kept the poses of %s, which is offline: %s", file.path, file.content.offline_reason)
    if files:
        more = f"{len(files) - MAX_LISTED} more files are offline. " * (len(files) > MAX_LISTED)
        log.warning("%s`posesearch remove --offline` forgets all that `info --files` lists as offline", more)


def remove_files(catalog: Catalog, paths: Paths, offline: bool, wait: bool) -> list[Path]:
    """Forget copies of files, as `Library.remove` describes."""

    def waiting() -> None:
        if not wait:
            raise Error(f"another indexer is adding to {catalog.store.path}; remove files when it is done")

    named = resolve_paths(paths)
    with indexing_lock(catalog.store, waiting), catalog.store.writing():
        places = catalog.places(named) if named or not offline else catalog.files.places()
        if offline:
            files = catalog.files.by_id(place.file for place in places).values()
            gone = {file.id for file in files if file.content.offline_reason}
            places = [place for place in places if place.file in gone]
        removed = list(dict.fromkeys(place.name for place in places))
        catalog.files.forget((place.file, place.copy.path) for place in places)
        for file in list(catalog.files.by_id(place.file for place in places).values())[:MAX_LISTED]:
            log.info("Kept the poses of %s, which is a copy of a removed file", file.path)
    _build_ann_indexes(catalog, [DEFAULT])
    return removed


def descriptor_index(catalog: Catalog, descriptor: str) -> AnnIndex:
    """Return a descriptor's ANN index, after computing the HOG features that it may need."""
    if load_descriptor(descriptor).needs_pixels:
        from posesearch.indexer.appearances import store_appearances

        store_appearances(catalog.store)
    return catalog.ann_index(descriptor)


def _build_ann_indexes(catalog: Catalog, descriptors: list[str]) -> None:
    for name in descriptors:
        descriptor_index(catalog, name).refresh()
