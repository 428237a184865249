"""One snapshot of what a view layer shows, and picking."""
