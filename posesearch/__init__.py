"""Find every moment in a video collection in which somebody stands a given way."""
