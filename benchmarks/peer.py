"""What a user would script: PySceneDetect for the shots and MediaPipe Pose, which follows one person.

    python peer.py FILM         every frame
    python peer.py FILM tuned   every third frame, in two processes

It runs in an environment of its own, with mediapipe==0.10.21 and scenedetect==0.6.7.
"""

import sys
from concurrent.futures import ProcessPoolExecutor

import cv2
import mediapipe
import scenedetect


def count_poses(film, frames, every):
    video, found = cv2.VideoCapture(film), 0
    video.set(cv2.CAP_PROP_POS_FRAMES, frames.start)
    with mediapipe.solutions.pose.Pose() as estimator:
        for index in frames:
            video.grab()
            if index % every == 0:
                read, picture = video.retrieve()
                found += read and bool(
                    estimator.process(cv2.cvtColor(picture, cv2.COLOR_BGR2RGB)).pose_landmarks
                )
    return found


def main(film, mode="plain"):
    length = round(cv2.VideoCapture(film).get(cv2.CAP_PROP_FRAME_COUNT))
    with ProcessPoolExecutor(2) as pool:
        halves = [range(length // 2), range(length // 2, length)] if mode == "tuned" else []
        running = [pool.submit(count_poses, film, half, 3) for half in halves]
        shots = scenedetect.detect(film, scenedetect.AdaptiveDetector())
        poses = sum(job.result() for job in running) if running else count_poses(film, range(length), 1)
    print(f"{len(shots)} shots, {poses} poses")


if __name__ == "__main__":
    main(*sys.argv[1:])
