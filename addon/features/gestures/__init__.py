"""Lets the cursor, navigation, the depth eyedropper and snapping, which are all Blender's own, meet the splats."""
