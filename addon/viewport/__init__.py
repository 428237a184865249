"""Shows the snapshot in viewports, within the frame's time and the GPU's memory."""
