"""Boxes and spheres that hide some of the splats."""
