"""Reading poses from other programs' files: COCO, MMPose, OpenPose and Buffy Stickmen."""
