"""Renders a shot: the engine's picture and the splats, merged by depth and saved."""
