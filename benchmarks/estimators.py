"""CPU time of each estimator on one core, for every seventh picture of an annotated set.

python benchmarks/estimators.py BUFFY_FOLDER [ESTIMATOR...]
"""

import sys
import time
from pathlib import Path

import cv2
import numpy as np
from threadpoolctl import threadpool_limits

from posesearch.estimators import load_estimator
from posesearch.evaluation.pcp import true_sticks
from posesearch.media import read_frame


def main() -> None:
    images = [read_frame(path).image for path in list(true_sticks([Path(sys.argv[1])]))[::7]]
    cv2.setNumThreads(1)
    threadpool_limits(1)
    for name in sys.argv[2:] or ("neural", "pictorial", "poselet"):
        estimator = load_estimator(name)
        estimator.estimate(images[0])
        seconds, people = np.zeros((2, len(images)))
        for number, image in enumerate(images):
            start = time.process_time()
            people[number] = len(estimator.estimate(image))
            seconds[number] = time.process_time() - start
        print(
            f"{name}: {seconds.mean():.2f} s a picture with {people.mean():.1f} people "
            f"(at most {seconds.max():.2f} s), {seconds[people == 1].mean():.2f} s with one"
        )


if __name__ == "__main__":
    main()
