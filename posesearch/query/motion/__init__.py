"""Motion search: finding the stretches of tracks that go through the same poses as the query.

A query (`movement`) and the tracks are resampled to one rate (`resampling`) and described (`features`,
`weights`). The query becomes a `template`, which is aligned with the tracks (`alignment`). In a large
library, `search` aligns it only with the `candidates` that the ANN index (`descriptor`) suggests.
"""
