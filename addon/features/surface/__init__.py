"""A mesh that stands for the splats."""
