"""Queries that come as data: a row of a table of poses or hits, or an array of joints."""

from contextlib import suppress

import numpy as np

from posesearch.db.catalog import Catalog
from posesearch.errors import Error
from posesearch.pose.person import Person
from posesearch.pose.table import person_from_array, person_from_row, row_cells, same_joints
from posesearch.query.resolve import person_in
from posesearch.refs import Ref, as_ref


def subject_of_data(catalog: Catalog, data: object) -> Person | Ref | None:
    """Return whom a row or an array of joints stands for, or None if `data` is neither.

    A row that is unchanged from `Library.table` is the stored person, with their shot and their track. One
    with other joints is those joints, and one without any is its `ref`.

    Raises:
        Error: The row has neither joints nor a REF, or the joints are no pose.
    """
    is_nested = isinstance(data, list | tuple) and data and isinstance(data[0], list | tuple | np.ndarray)
    if is_nested or isinstance(data, np.ndarray):
        return person_from_array(data)
    if (cells := row_cells(data)) is None:
        return None
    person = person_from_row(cells)
    if person is None:
        if "ref" not in cells:
            raise Error(
                "this row has no `ref` and no joints such as left_wrist_x; take one of `Library.table`"
            )
        return as_ref(cells["ref"])
    with suppress(Error):  # a row from another library, or with no REF, still has its joints
        ref = as_ref(cells.get("ref", ""))
        if catalog.stored(ref.path, ref.middle or 0.0) and same_joints(
            person, own := person_in(catalog, ref)
        ):
            return own
    return person
