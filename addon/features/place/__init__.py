"""Putting objects, the cursor and the orbit on the splats."""
